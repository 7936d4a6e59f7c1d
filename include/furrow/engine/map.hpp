// The map engine, which walks any source into a sink on either executor. To walk a source is to
// visit each position, evaluate the projection there, and pass the value to the sink.
#pragma once

#include <furrow/engine/scratch.hpp>
#include <furrow/engine/walk_cpu.hpp>

namespace furrow::detail::inline FURROW_MODE {

// A stage cannot be read at a single position, so a source that has one cannot be walked.
// engine/chain/stages.hpp defines this, and every header that starts a stage includes it.
template <class Source>
struct stage_engine;

// Passes the values of `from` to `sink`: by walk(from), or by the stage engine if `from` has
// stages. That engine may in turn call `walk`, on a source in which it has computed them.
template <class Call, class Ex, class Source, class Sink, class Walk>
void evaluate_into([[maybe_unused]] Call const& call, [[maybe_unused]] Ex const& ex,
                   Source const& from, [[maybe_unused]] Sink const& sink, Walk walk) {
  static_assert(source_like<Source>, "furrow: see source_like in expr/source.hpp");
  static_assert(sink_like<Sink>, "furrow: see sink_like in expr/sink.hpp");
  if constexpr (Source::has_stages) {
    stage_engine<Source>::run(call, ex, from, sink, walk);
  } else {
    walk(from);
  }
}

// Returns the same values as a source that can be walked, by computing its stages into `scratch`.
template <class Call, class Ex, class Source>
auto without_stages([[maybe_unused]] Call const& call, [[maybe_unused]] Ex const& ex,
                    Source const& from, [[maybe_unused]] scratch_arena<Ex>& scratch) {
  if constexpr (Source::has_stages) {
    return stage_engine<Source>::store(call, ex, from, scratch);
  } else {
    return from;
  }
}

template <class Source, class Sink>
void walk_map(public_call const& /*call*/, cpu /*ex*/, Source from, Sink const& sink) {
  from.over = detail::merge_rows(from.over, from.leaves, detail::planes_of(sink));
  detail::walk_on_cpu(from, sink);
}

template <class Call, class Ex, class Source, class Sink>
void run_map(Call const& call, Ex const& ex, Source const& from, Sink const& sink) {
  detail::evaluate_into(call, ex, from, sink,
                        [&](auto const& values) { detail::walk_map(call, ex, values, sink); });
}

template <class Source, class Sink>
void walk_reduction(public_call const& /*call*/, cpu /*ex*/, Source const& from, Sink const& sink) {
  detail::walk_on_cpu(from, sink);
}

// run_map for a sink that combines its values. Its tiles are longer, to amortize each block's
// reduction, and it launches a block even for an empty source.
template <class Call, class Ex, class Source, class Sink>
void run_reduction(Call const& call, Ex const& ex, Source const& from, Sink const& sink) {
  detail::evaluate_into(call, ex, from, sink, [&](auto values) {
    values.over = detail::merge_rows(values.over, values.leaves);
    detail::walk_reduction(call, ex, values, sink);
  });
}

// Sets each element of a list to f(its index).
template <class Call, class Ex, class T, class F>
void tabulate_list(Call const& call, Ex const& ex, plain_source<1, T> const& to, F const& f) {
  detail::run_map(call, ex, detail::projected<Ex>(call.name, detail::index_source<1>(to.over), f),
                  detail::sink_into(to.leaves));
}

// Stores each member of a source in its own plane of `to`, or all of them in one plane of tuples.
template <class Call, class Ex, class Source, class Planes>
void store_members(Call const& call, Ex const& ex, Source const& from, Planes const& to) {
  using gather = std::conditional_t<value_types<Source>::type::size == 1, identity, gather_members>;
  detail::run_map(call, ex, detail::projected<Ex>(call.name, from, gather{}),
                  detail::sink_into(to));
}

// Returns the same values as a plain source, by computing a lazy one into `scratch`.
template <class Call, class Ex, class Source>
auto stored([[maybe_unused]] Call const& call, [[maybe_unused]] Ex const& ex, Source const& from,
            [[maybe_unused]] scratch_arena<Ex>& scratch) {
  if constexpr (is_plain<Source>) {
    return from;
  } else {
    auto const planes =
        detail::map_items(detail::members_of(from), [&]<class Member>(Member const&) {
          return scratch.template make<typename Member::value_type>(from.given_shape());
        });
    detail::store_members(call, ex, from, planes);
    return detail::make_source<Source::is_counted ? counted_rank : rank<Source>>(
        from.over, detail::map_items(planes, [](auto each) { return detail::as_input(each); }),
        identity{});
  }
}

}  // namespace furrow::detail::inline FURROW_MODE
