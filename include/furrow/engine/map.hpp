// The map engine: the walk of any source into an output, or into nothing, on either executor.
#pragma once

#include <furrow/engine/scratch.hpp>
#include <furrow/engine/walk_cpu.hpp>
#include <furrow/expr/sink.hpp>
#include <furrow/runtime/enqueue.hpp>

#ifdef __CUDACC__
#include <furrow/engine/walk_kernels.cuh>
#endif

namespace furrow::detail::inline FURROW_MODE {

// A lazy stencil cannot be read at a position, so a source that has one is not walked.
// engine/stencil/stages.hpp defines this, and whoever can make a lazy stencil has included that.
template <class Source>
struct stencil_stages;

// Calls walk(source) if `from` can be walked, and otherwise lets the stencils write to `sink`.
template <class Call, class Ex, class Source, class Sink, class Walk>
void evaluate_into([[maybe_unused]] Call const& call, [[maybe_unused]] Ex const& ex,
                   Source const& from, [[maybe_unused]] Sink const& sink, Walk walk) {
  static_assert(source_like<Source> && sink_like<Sink>);
  if constexpr (Source::has_stencils) {
    stencil_stages<Source>::run(call, ex, from, sink, walk);
  } else {
    walk(from);
  }
}

// The same values from a source that can be walked: its lazy stencils are computed into `scratch`.
template <class Call, class Ex, class Source>
auto without_stencils([[maybe_unused]] Call const& call, [[maybe_unused]] Ex const& ex,
                      Source const& from, [[maybe_unused]] scratch_arena<Ex>& scratch) {
  if constexpr (Source::has_stencils) {
    return stencil_stages<Source>::store(call, ex, from, scratch);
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

// Sets each element of a list to f(its index).
template <class Call, class Ex, class T, class F>
void tabulate_list(Call const& call, Ex const& ex, plain_source<1, T> const& to, F const& f) {
  detail::run_map(call, ex, detail::projected<Ex>(call.name, detail::index_source<1>(to.over), f),
                  detail::sink_into(to.leaves));
}

// The function whose result, for a zipped output, is its arguments.
struct gather_members {
  template <class... Ts>
  FURROW_HOST_DEVICE tuple<Ts...> operator()(Ts const&... values) const {
    return detail::tuple_of(values...);
  }
};

// Stores the members of an argument in a plane each, or together in one of tuples.
template <class Call, class Ex, class Source, class Planes>
void store_members(Call const& call, Ex const& ex, Source const& from, Planes const& to) {
  using gather = std::conditional_t<value_types<Source>::type::size == 1, identity, gather_members>;
  detail::run_map(call, ex, detail::projected<Ex>(call.name, from, gather{}),
                  detail::sink_into(to));
}

// The plain source that an argument stands for.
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
