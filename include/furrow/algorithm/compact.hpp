// count, compact and compact_by: the items that pass a test, in their order. Also what the other
// forms of compaction share.
//
// An input is 1D, or else read row by row and layer by layer; an output is 1D, and may be shorter.
// Nothing is ever written past its end, or past the last kept item. The predicate is called once
// for each item. Bad arguments throw invalid_argument before anything is written.
#pragma once

#include <furrow/algorithm/make_array.hpp>
#include <furrow/core/predicates.hpp>
#include <furrow/engine/compact/engine.hpp>
#include <tuple>

namespace furrow {
namespace detail::inline FURROW_MODE {

FURROW_DEFINE_CALL(count);
FURROW_DEFINE_CALL(compact);
FURROW_DEFINE_CALL(compact_by);

// `count`, and the first pass of the calls that allocate their result.
template <class Ex, class Source>
index_t count_and_wait(char const* function, Ex ex, Source const& flags) {
  return detail::await_result<index_t>(function, ex, [&](index_t* total) {
    detail::run_count(count_call{{function}}, ex, flags, total);
  });
}

// The 1D output `out`, checked against the item types of `in`.
template <class Ex, class In, class Out>
auto item_output(char const* function, In const& /*in*/, char const* name, Out const& out) {
  static_assert(rank<Out> == 1, "furrow: the output of a compaction must be 1D");
  auto const to = detail::output_source<Ex>(out);
  static_assert(std::is_same_v<typename value_types<In>::type,
                               typename value_types<std::remove_const_t<decltype(to)>>::type>,
                "furrow: a compaction's output must have the element types of its input");
  detail::require_distinct(function, name, to);
  return to;
}

// A sink with a side for each output.
template <rejects Rejects, class... Ts, class... More>
auto sink_for(bool in_place, plain_source<1, Ts...> const& kept, More const&... rejected) {
  using sink = item_sink<Rejects, Ts...>;
  auto const side = [](auto const& out) {
    return typename sink::side{
        detail::map_items(out.leaves, [](auto member) { return member.data; }), out.size()};
  };
  return sink{.to = {side(kept), side(rejected)...}, .in_place = in_place};
}

// An array of `size` items like those of `in`; for a zip, a std::tuple of arrays.
template <class Ex, class Source>
auto allocate_like(char const* function, Ex ex, Source const& /*in*/, index_t size) {
  return [&]<class... Ts>(std::type_identity<tuple<Ts...>> /*members*/) {
    if constexpr (sizeof...(Ts) == 1) {
      return detail::allocate_array<Ts...>(function, ex, size);
    } else {
      return std::tuple{detail::allocate_array<Ts>(function, ex, size)...};
    }
  }(std::type_identity<typename value_types<Source>::type>{});
}

template <class T, class Space>
view1d<T, Space> view_of_owned(array1d<T, Space>& owned) {
  return owned.view();
}

template <class... Arrays>
auto view_of_owned(std::tuple<Arrays...>& owned) {
  return std::apply([](Arrays&... members) { return furrow::zip(members...); }, owned);
}

// A call that counts first and copies afterwards relies on the predicate giving the same answers
// twice.
inline void require_same_count(char const* function, index_t counted, index_t kept) {
  if (counted == kept) return;
  throw error(message(function, "the predicate held for ", counted, " items and then for ", kept,
                      "; this form calls it twice, and compact or split with outputs only once"));
}

// `keys` is one source, or none if the items are their own keys.
template <class Ex, class Source, class Out, class... Keys>
auto compact_sink(char const* function, Source const& from, Out const& out, Keys const&... keys) {
  auto const to = detail::item_output<Ex>(function, from, "out", out);
  (detail::require_same_shape(function, "in", from, "keys", keys), ...);
  bool in_place = detail::require_apart(function, "in", from, "out", to, sharing::same_start);
  ((in_place |= detail::require_apart(function, "keys", keys, "out", to, sharing::same_start)),
   ...);
  return detail::sink_for<rejects::dropped>(in_place, to);
}

template <class Ex, class Keys>
auto key_source(Keys const& keys) {
  static_assert(!is_counted<view_t<Keys const>>,
                "furrow::compact_by: 'in' decides how many items there are; pass 'keys' uncounted");
  return detail::input_source<Ex>(keys);
}

template <class Call, class Ex, class Source, class Out, class Pred, class... Keys>
index_t compact_into(Call const& call, Ex ex, Source const& from, Out const& out, Pred const& pred,
                     Keys const&... keys) {
  auto const sink = detail::compact_sink<Ex>(call.name, from, out, keys...);
  auto const flags = detail::flags_of<Ex>(call.name, from, pred, keys...);
  return detail::compact_and_wait(call, ex, flags, sink).kept;
}

template <class Call, class Ex, class Source, class Pred>
auto compact_to_new(Call const& call, Ex ex, Source const& in, Pred const& pred) {
  scratch_arena<Ex> scratch(call.name, ex);
  auto const from = detail::without_stages(call, ex, in, scratch);
  index_t const size =
      detail::count_and_wait(call.name, ex, detail::flags_of<Ex>(call.name, from, pred));
  auto owned = detail::allocate_like(call.name, ex, from, size);
  detail::require_same_count(
      call.name, size, detail::compact_into(call, ex, from, detail::view_of_owned(owned), pred));
  return owned;
}

template <class Call, class Ex, class Source, class Out, class Total, class Pred, class... Keys>
void queue_compaction(Call const& call, Ex ex, Source const& from, Out const& out, Total&& total,
                      Pred const& pred, Keys const&... keys) {
  auto const sink = detail::compact_sink<Ex>(call.name, from, out, keys...);
  detail::require_room_in_place(call.name, sink, from.size());
  totals const counts{detail::total_output<Ex>(
      call.name, std::forward<Total>(total), std::pair{"in", from},
      std::pair{"out", detail::output_source<Ex>(out)}, std::pair{"keys", keys}...)};
  detail::run_compaction(call, ex, detail::flags_of<Ex>(call.name, from, pred, keys...), sink,
                         counts);
}

}  // namespace detail::inline FURROW_MODE

inline namespace FURROW_MODE {

/// How many items of `in` satisfy `pred`, which is called once for each. Waits.
template <executor Ex, class In, class Pred>
[[nodiscard]] index_t count(Ex ex, In const& in, Pred pred) {
  detail::call_scope<> const call("count", ex, in, pred);
  return detail::count_and_wait(
      call.name, ex, detail::projected<Ex>(call.name, detail::input_source<Ex>(in), pred));
}

/// `count` without the wait: stores the number in total[0].
template <executor Ex, class In, class Total, class Pred>
void count_async(Ex ex, In const& in, Total&& total, Pred pred) {
  detail::call_scope<detail::count_call> const call("count_async", ex, in, total, pred);
  auto const from = detail::input_source<Ex>(in);
  auto* const to =
      detail::total_output<Ex>(call.name, std::forward<Total>(total), std::pair{"in", from});
  detail::run_count(call, ex, detail::projected<Ex>(call.name, from, pred), to);
}

/// Copies the items of `in` that satisfy `pred` to `out`, and returns the filled part of `out`.
///
/// `out` may start where `in` does, but may not otherwise overlap it. Waits. Throws
/// output_too_small if more items are kept than `out` holds, and then leaves `in` as it was.
template <executor Ex, class In, class Out, class Pred>
auto compact(Ex ex, In const& in, Out&& out, Pred pred) {
  detail::call_scope<detail::compact_call> const call("compact", ex, in, out, pred);
  auto const to = detail::lasting_view_of(std::forward<Out>(out));
  index_t const kept = detail::compact_into(call, ex, detail::input_source<Ex>(in), to, pred);
  return detail::filled_part(call.name, "out", to, kept);
}

/// `compact` into a new array of just the right size; for a zip, a std::tuple of arrays.
/// Counts first, and so calls `pred` twice for each item.
template <executor Ex, class In, class Pred>
[[nodiscard]] auto compact(Ex ex, In const& in, Pred pred) {
  detail::call_scope<detail::compact_call> const call("compact", ex, in, pred);
  return detail::compact_to_new(call, ex, detail::input_source<Ex>(in), pred);
}

/// `compact` without the wait: stores the number of kept items in total[0], even if `out` is too
/// short for them. In place, `out` must have room for all of `in`.
template <executor Ex, class In, class Out, class Total, class Pred>
void compact_async(Ex ex, In const& in, Out&& out, Total&& total, Pred pred) {
  detail::call_scope<detail::compact_call> const call("compact_async", ex, in, out, total, pred);
  detail::queue_compaction(call, ex, detail::input_source<Ex>(in),
                           detail::lasting_view_of(std::forward<Out>(out)),
                           std::forward<Total>(total), pred);
}

/// `compact` of the items whose key, at the same place in `keys`, satisfies `pred`: by default,
/// is not zero.
template <executor Ex, class In, class Keys, class Out, class Pred = detail::identity>
auto compact_by(Ex ex, In const& in, Keys const& keys, Out&& out, Pred pred = {}) {
  detail::call_scope<detail::compact_by_call> const call("compact_by", ex, in, keys, out, pred);
  auto const to = detail::lasting_view_of(std::forward<Out>(out));
  index_t const kept = detail::compact_into(call, ex, detail::input_source<Ex>(in), to, pred,
                                            detail::key_source<Ex>(keys));
  return detail::filled_part(call.name, "out", to, kept);
}

/// `compact_by` without the wait; see compact_async.
template <executor Ex, class In, class Keys, class Out, class Total, class Pred = detail::identity>
void compact_by_async(Ex ex, In const& in, Keys const& keys, Out&& out, Total&& total,
                      Pred pred = {}) {
  detail::call_scope<detail::compact_by_call> const call("compact_by_async", ex, in, keys, out,
                                                         total, pred);
  detail::queue_compaction(call, ex, detail::input_source<Ex>(in),
                           detail::lasting_view_of(std::forward<Out>(out)),
                           std::forward<Total>(total), pred, detail::key_source<Ex>(keys));
}

}  // namespace FURROW_MODE
}  // namespace furrow
