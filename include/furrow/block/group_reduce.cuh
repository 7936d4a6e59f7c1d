// reduce, count and the scans, by a block or a warp.
//
// They do what the host's calls of these names do, on views of shared or global memory. The order
// of the operations depends only on the types, the shape and the size of the group, so every run
// gives the same bits. A block uses 32 sums of shared memory, and a warp none.
#pragma once

#include <furrow/block/group_walk.cuh>
#include <furrow/core/accumulate.hpp>

namespace furrow {
namespace detail::inline FURROW_MODE {

// The type of a group's reduce. It holds both `init` and the items.
template <class Init, class F, class Values>
struct group_total : std::type_identity<Init> {};

template <class Init, class F, class... Ts>
  requires is_number<Init> && (detail::takes<F, Ts...>())
struct group_total<Init, F, tuple<Ts...>>
    : decltype(detail::holding_both<Init, typename result_of<F, Ts...>::type>()) {};

template <class In, class Init, class F>
using group_total_t = typename group_total<Init, F, typename operand_t<In const>::values>::type;

// Returns `init` as the Sum for an output of T. Stops if a T cannot hold it.
template <class T, class Sum, class Init>
__device__ __forceinline__ partial<Sum> first_sum(Init const& init) {
  return partial<Sum>::of(as_value<Sum>::on_device(detail::argument_as<T>(init)));
}

// Adds f(x) for each of a thread's elements x of a round to its own sum.
template <class Sum, class In, class Op, class F>
struct reduce_round {
  In const& in;
  Op const& op;
  F const& f;
  partial<Sum> mine = partial<Sum>::none();
  int most_packets = 0;  // in any one round; thread t has a sum if t < most_packets

  template <int Length, int Steps>
  __device__ __forceinline__ void operator()(round_share<Length, Steps> const& share) {
    combine_partials<Sum, Op> const combine{op};
    typename In::template packets<Length> loaded[Steps];
    share.load(in, loaded);
    most_packets = max(most_packets, share.size);
    if (!share.has(0)) return;
    // The round has a sum of its own, which keeps a float's rounding error small.
    auto sum = partial<Sum>::none();
#pragma unroll
    for (int k = 0; k < Steps; ++k) {
      if (k != 0 && !share.has(k)) break;
#pragma unroll
      for (int i = 0; i < Length; ++i) {
        sum = combine(sum, partial<Sum>::of(detail::invoke_at<as_value<Sum>>(f, loaded[k], i)));
      }
    }
    mine = combine(mine, sum);
  }
};

// Combines f(x) for each element x of `in`, as a Sum. Every thread gets the result.
template <class Group, class Sum, class In, class Op, class F>
__device__ __forceinline__ partial<Sum> reduce_in_group(In const& in, Op const& op, F const& f) {
  using threads = threads_of<Group>;
  constexpr int length = group_packet_length<In>;
  if (in.size() == 0) {
    threads::sync();
    return partial<Sum>::none();
  }
  reduce_round<Sum, In, Op, F> rounds{in, op, f};
  detail::walk_group<Group, round_layout::striped, length, steps_for(length, In::bytes)>(in,
                                                                                         rounds);

  // The hardware adds ints across a warp. A thread without a sum has zero bytes.
  if constexpr (std::is_same_v<Sum, int> &&
                (adds_integers<Sum, Op> || std::is_same_v<Op, add_sums>)) {
    int const of_warp = sum_of_lanes(all_lanes, rounds.mine.value());
    return partial<Sum>::of(detail::count_warps<Group>(of_warp).total);
  } else {
    int const holders = min(rounds.most_packets, threads::size());
    int const lanes = clamp(holders - threads::warp() * warp_size, 1, warp_size);
    Sum const through = detail::scan_lanes(rounds.mine.value(), lanes, op, threads::lane());
    int const warps = (holders + warp_size - 1) >> warp_bits;
    return partial<Sum>::of(
        detail::scan_warps<Group>(detail::from_lane(through, lanes - 1), warps, op).total);
  }
}

// The function that `count` sums.
template <class Pred>
struct one_if {
  Pred const& pred;

  template <class... Items>
  __device__ __forceinline__ int operator()(Items const&... items) const {
    return detail::invoke_on_device<as_bool>(pred, items...) ? 1 : 0;
  }
};

// Scans a round. `carry` combines all that came before it; an Exclusive scan starts with one.
template <bool Exclusive, class Group, class Sum, class In, class Out, class Op, class F>
struct scan_round {
  In const& in;
  Out const& out;
  Op const& op;
  F const& f;
  partial<Sum> carry;

  template <int Length, int Steps>
  __device__ __forceinline__ void operator()(round_share<Length, Steps> const& share) {
    using value = item_t<0, typename Out::values>;
    combine_partials<Sum, Op> const combine{op};
    int const lane = threads_of<Group>::lane();
    typename In::template packets<Length> loaded[Steps];
    share.load(in, loaded);

    // An item that is only converted stays in its packet, which takes fewer registers.
    constexpr bool stays =
        std::is_same_v<F, identity> && is_number<item_t<0, typename In::values>> && is_number<Sum>;
    uninitialized_storage<Sum> results[stays ? 1 : Steps][Length];
    auto const item = [&](int k, int i) -> Sum {
      if constexpr (stays) {
        return detail::invoke_at<as_value<Sum>>(f, loaded[k], i);
      } else {
        return detail::bit_cast<Sum>(results[k][i]);
      }
    };

    // Reduce each packet, and scan those sums through the warp.
    partial<Sum> before[Steps];
    auto of_warp = partial<Sum>::none();
    // The packets from the warp's first on. After a shuffle, the compiler knows that the lanes
    // agree.
    int const left = __shfl_sync(all_lanes, share.size - share.own, 0);
#pragma unroll
    for (int k = 0; k < Steps; ++k) {
      int const lanes = min(left - k * warp_size, warp_size);
      if (lanes <= 0) break;
      auto sum = partial<Sum>::none();
      if (share.has(k)) {
#pragma unroll
        for (int i = 0; i < Length; ++i) {
          if constexpr (!stays) {
            results[k][i] = detail::bit_cast<uninitialized_storage<Sum>>(
                detail::invoke_at<as_value<Sum>>(f, loaded[k], i));
          }
          sum = combine(sum, partial<Sum>::of(item(k, i)));
        }
      }
      Sum const through = detail::scan_lanes(sum.value(), lanes, op, lane);
      before[k] =
          combine(of_warp, partial<Sum>::of_if(lane != 0 && lane < lanes,
                                               detail::from_lane(through, max(lane - 1, 0))));
      of_warp = combine(of_warp, partial<Sum>::of(detail::from_lane(through, lanes - 1)));
    }

    auto const warps =
        detail::scan_warps<Group>(of_warp.value(), ceil_div(share.size, warp_size * Steps), op);
    partial<Sum> const before_warp = combine(carry, warps.before);
    carry = combine(carry, partial<Sum>::of(warps.total));

    // Scan each packet from all that comes before it.
#pragma unroll
    for (int k = 0; k < Steps; ++k) {
      if (!share.has(k)) break;
      // of(x.value()) tells the compiler that x is present, which saves its tests.
      partial<Sum> sum =
          combine(before_warp, k == 0 ? before[k] : partial<Sum>::of(before[k].value()));
      typename Out::template packets<Length> sums;
      if constexpr (stays) detail::item<0>(loaded[k]).forget();
#pragma unroll
      for (int i = 0; i < Length; ++i) {
        partial<Sum> const next = combine(sum, partial<Sum>::of(item(k, i)));
        detail::item<0>(sums).set(i, detail::as_total<value>((Exclusive ? sum : next).value()));
        sum = partial<Sum>::of(next.value());
      }
      out.template store<Length>(share.at[k], sums);
    }
    threads_of<Group>::sync();
  }
};

// A scan's output, in the shape of its input.
template <class Group, int Rank, class View>
__device__ __forceinline__ view_operand<Rank, std::index_sequence<0>, typename View::element_type>
scan_output_in_group(char const* function, shape3 shape, View const& out) {
  auto const given = detail::output_of<Group>(function, out);
  if constexpr (rank<View> == 1 && Rank != 1) {
    threads_of<Group>::require(out.size() == count_of(shape),
                               "furrow::%s: 'out' has %lld elements but 'in' has %lld\n", function,
                               out.size(), count_of(shape));
    return {detail::tuple_of(out.reshape(shape))};
  } else {
    return given;
  }
}

// With an `init`, the scan is exclusive.
template <class Group, class In, class View, class Op, class F, class... Init>
__device__ __forceinline__ void scan_in_group(char const* function, In const& in, View const& view,
                                              Op const& op, F const& f, Init const&... init) {
  static_assert(plain_view<View>, "furrow: a scan's output must be one view");
  using value = typename View::value_type;
  static_assert(sizeof(value) <= tuning::max_exchanged_bytes,
                "furrow: a scan's values may have at most 128 bytes");
  using acc = accumulator<value, Op const&>;
  using sum = typename acc::sum;
  detail::require_combines<value, Op>();
  detail::require_takes<Group, F>(function, in);
  auto const out = detail::scan_output_in_group<Group, In::rank>(function, in.shape(), view);
  detail::require_elementwise<Group>(function, in, out);

  using output = std::remove_const_t<decltype(out)>;
  using operation = std::remove_cvref_t<typename acc::operation>;
  constexpr int length = group_packet_length<In, output>;
  constexpr int steps = steps_for(length, max(In::bytes, size_of<sum>));
  operation const& combine = acc::operation_of(op);
  partial<sum> const first{detail::first_sum<value, sum>(init)...};
  detail::walk_group<Group, round_layout::by_warps, length, steps>(
      in, scan_round<sizeof...(Init) != 0, Group, sum, In, output, operation, F>{in, out, combine,
                                                                                 f, first});
}

}  // namespace detail::inline FURROW_MODE

inline namespace FURROW_MODE {

/// Combines `init` and f(x) for each element x of `in` with `op`, which is associative and
/// commutative. Every thread gets the result, in a type that holds both `init` and the items.
template <detail::thread_group Group, class In, class Init, class Op, class F = detail::identity>
[[nodiscard]] __device__ __forceinline__ detail::group_total_t<In, Init, F> reduce(
    Group /*group*/, In const& in, Init const& init, Op const& op, F const& f = {}) {
  using value = detail::group_total_t<In, Init, F>;
  static_assert(sizeof(value) <= detail::tuning::max_exchanged_bytes,
                "furrow::reduce: the result of a block or a warp may have at most 128 bytes");
  using acc = detail::accumulator<value, Op const&>;
  using sum = typename acc::sum;
  detail::require_combines<value, Op>();
  detail::threads_of<Group>::sync();
  auto const from = detail::operand_of(in);
  detail::require_takes<Group, F>("reduce", from);
  typename acc::operation const operation = acc::operation_of(op);
  detail::combine_partials<sum, std::remove_cvref_t<decltype(operation)>> const combine{operation};
  auto const first = detail::first_sum<value, sum>(init);
  sum const total = combine(first, detail::reduce_in_group<Group, sum>(from, operation, f)).value();
  if constexpr (detail::is_number<sum>) {
    return detail::argument_as<value>(total);
  } else {
    return detail::as_total<value>(total);
  }
}

/// How many items of `in` satisfy `pred`, which is called once for each. Every thread gets the
/// result.
template <detail::thread_group Group, class In, class Pred>
[[nodiscard]] __device__ __forceinline__ index_t count(Group /*group*/, In const& in,
                                                       Pred const& pred) {
  detail::threads_of<Group>::sync();
  auto const from = detail::operand_of(in);
  detail::require_takes<Group, Pred>("count", from);
  auto const total =
      detail::reduce_in_group<Group, index_t>(from, detail::add_sums{}, detail::one_if<Pred>{pred});
  return total.present != 0 ? total.value() : 0;
}

/// Sets out[i] to the combination of the items 0 to i of `in`. `op` is associative. `out` has the
/// shape of `in`, or is 1D and has as many elements, and may be `in`.
template <detail::thread_group Group, class In, class Out, class Op, class F = detail::identity>
__device__ __forceinline__ void inclusive_scan(Group /*group*/, In const& in, Out&& out,
                                               Op const& op, F const& f = {}) {
  detail::threads_of<Group>::sync();
  detail::scan_in_group<Group>("inclusive_scan", detail::operand_of(in), detail::as_group_view(out),
                               op, f);
}

/// Sets out[i] to the combination of `init` and the items before i.
template <detail::thread_group Group, class In, class Out, class Op, class F = detail::identity,
          class Init = typename detail::group_view_t<Out>::value_type>
__device__ __forceinline__ void exclusive_scan(Group /*group*/, In const& in, Out&& out,
                                               Init const& init, Op const& op, F const& f = {}) {
  detail::threads_of<Group>::sync();
  detail::scan_in_group<Group>("exclusive_scan", detail::operand_of(in), detail::as_group_view(out),
                               op, f, init);
}

}  // namespace FURROW_MODE
}  // namespace furrow
