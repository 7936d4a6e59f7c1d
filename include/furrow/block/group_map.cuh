// for_each, tabulate, transform, fill and copy, by a block or a warp.
//
// They do what the host's calls of these names do, on views of shared or global memory. Each starts
// and ends with a barrier, and uses no shared memory. What would throw there stops the kernel.
#pragma once

#include <furrow/block/group_walk.cuh>

namespace furrow {
namespace detail::inline FURROW_MODE {

// Calls visit(position) for each position, with consecutive threads on consecutive ones.
template <class Group, class F, int Rank, class Visit>
__device__ __forceinline__ void for_each_position(char const* function,
                                                  index_operand<Rank> const& indices, Visit visit) {
  using threads = threads_of<Group>;
  detail::require_takes<Group, F>(function, indices);
  if (threads::rank() < indices.size()) {
    odometer<Rank> const order{indices.shape()};
    index3 const step = order.position(threads::size());
    index3 at = order.position(threads::rank());
#pragma unroll 1
    for (index_t left = indices.size() - threads::rank(); left > 0; left -= threads::size()) {
      visit(at);
      at = order.advanced(at, step);
    }
  }
  threads::sync();
}

template <class Group, int Rank, class F>
__device__ __forceinline__ void for_each_in_group(index_operand<Rank> const& indices, F const& f) {
  threads_of<Group>::sync();
  detail::for_each_position<Group, F>("for_each", indices, [&](index3 at) {
    detail::invoke_at<as_nothing>(f, indices.template load<1>(at), 0);
  });
}

// Stores f(x) for each element x of a round.
template <class In, class Out, class F>
struct map_round {
  In const& in;
  Out const& out;
  F const& f;

  template <int Length, int Steps>
  __device__ __forceinline__ void operator()(round_share<Length, Steps> const& share) const {
    typename In::template packets<Length> loaded[Steps];
    share.load(in, loaded);
#pragma unroll
    for (int k = 0; k < Steps; ++k) {
      if (!share.has(k)) break;
      typename Out::template packets<Length> results;
#pragma unroll
      for (int i = 0; i < Length; ++i) {
        Out::template set<Length>(results, i,
                                  detail::invoke_at<typename Out::form>(f, loaded[k], i));
      }
      out.template store<Length>(share.at[k], results);
    }
  }
};

template <class Group, class In, class Out, class F>
__device__ __forceinline__ void map_in_group(char const* function, In const& in, Out const& out,
                                             F const& f) {
  constexpr int length = group_packet_length<In, Out>;
  detail::require_elementwise<Group>(function, in, out);
  detail::walk_group<Group, round_layout::striped, length, steps_for(length, In::bytes)>(
      in, map_round<In, Out, F>{in, out, f});
  threads_of<Group>::sync();
}

// The value of `fill` as one element, which for an integer may be a bit pattern.
template <class T, class Value>
__device__ T fill_element(Value const& value) {
  if constexpr (integer<T> && integer_value<Value>) {
    if (detail::is_bit_pattern<T>(value)) return static_cast<T>(value);
  }
  return detail::argument_as<T>(value);
}

template <class Values>
struct fill_elements;

template <class... Ts>
struct fill_elements<tuple<Ts...>> {
  template <class... Members>
  __device__ std::conditional_t<sizeof...(Ts) == 1, item_t<0, tuple<Ts...>>, tuple<Ts...>>
  operator()(Members const&... members) const {
    if constexpr (sizeof...(Ts) == 1) {
      return detail::fill_element<Ts...>(members...);
    } else {
      return detail::tuple_of(detail::fill_element<Ts>(members)...);
    }
  }
};

}  // namespace detail::inline FURROW_MODE

inline namespace FURROW_MODE {

/// Calls f(i) for each i in [0, size), each in one of the group's threads.
template <detail::thread_group Group, detail::number Size, class F>
__device__ __forceinline__ void for_each(Group /*group*/, Size size, F const& f) {
  detail::for_each_in_group<Group>(detail::indices_of(size), f);
}

/// Calls f(row, col) for each position in `shape`.
template <detail::thread_group Group, class F>
__device__ __forceinline__ void for_each(Group /*group*/, shape2 shape, F const& f) {
  detail::for_each_in_group<Group>(detail::indices_of(shape), f);
}

/// Calls f(layer, row, col) for each position in `shape`.
template <detail::thread_group Group, class F>
__device__ __forceinline__ void for_each(Group /*group*/, shape3 shape, F const& f) {
  detail::for_each_in_group<Group>(detail::indices_of(shape), f);
}

/// Sets out[i] = f(i), out(row, col) = f(row, col), or out(layer, row, col) = f(layer, row, col).
template <detail::thread_group Group, class Out, class F>
__device__ __forceinline__ void tabulate(Group /*group*/, Out&& out, F const& f) {
  using output = detail::operand_t<Out>;
  detail::threads_of<Group>::sync();
  output const to = detail::output_of<Group>("tabulate", out);
  detail::index_operand<output::rank> const indices{to.shape()};
  detail::for_each_position<Group, F>("tabulate", indices, [&](index3 at) {
    typename output::template packets<1> result;
    output::template set<1>(
        result, 0, detail::invoke_at<typename output::form>(f, indices.template load<1>(at), 0));
    to.template store<1>(at, result);
  });
}

/// Writes f(x) for each element x of `in` to the same place in `out`, which may be `in`.
template <detail::thread_group Group, class In, class Out, class F>
__device__ __forceinline__ void transform(Group /*group*/, In const& in, Out&& out, F const& f) {
  detail::threads_of<Group>::sync();
  auto const from = detail::operand_of(in);
  detail::require_takes<Group, F>("transform", from);
  detail::map_in_group<Group>("transform", from, detail::output_of<Group>("transform", out), f);
}

/// Sets every element of `out` to `value`, which for a zip has a member for each view.
template <detail::thread_group Group, class Out,
          class Value = typename detail::group_view_t<Out>::value_type>
__device__ __forceinline__ void fill(Group /*group*/, Out&& out, Value const& value) {
  using output = detail::operand_t<Out>;
  detail::threads_of<Group>::sync();
  output const to = detail::output_of<Group>("fill", out);
  using values = typename output::values;
  detail::constant const elements{
      detail::with_members<values::size>(value, detail::fill_elements<values>{})};
  detail::map_in_group<Group>("fill", detail::index_operand<output::rank>{to.shape()}, to,
                              elements);
}

/// Copies `from` to `to`, which have one shape and element type, and are the same memory or apart.
template <detail::thread_group Group, class From, class To>
__device__ __forceinline__ void copy(Group /*group*/, From const& from, To&& to) {
  using values = typename detail::operand_t<To>::values;
  static_assert(std::is_same_v<typename detail::operand_t<From const>::values, values>,
                "furrow::copy: the element types differ; convert them with fw::transform");
  using gather = std::conditional_t<values::size == 1, detail::identity, detail::gather_members>;
  detail::threads_of<Group>::sync();
  auto const in = detail::operand_of(from);
  detail::require_takes<Group, gather>("copy", in);
  detail::map_in_group<Group>("copy", in, detail::output_of<Group>("copy", to), gather{});
}

}  // namespace FURROW_MODE
}  // namespace furrow
