// How a block or a warp of any size goes through an operand, in row-major order.
// It works in rounds, in each of which a thread takes a packet in each of a few steps. So accesses
// coalesce, and a thread has several loads in flight. A round is laid out in one of two ways:
//
//   striped   | step 0: warp 0, warp 1, ... | step 1: warp 0, warp 1, ... |
//   by_warps  | warp 0: step 0, step 1, ... | warp 1: step 0, step 1, ... |
//
// The first spreads a short input over the most threads. With the second, a scan of the round needs
// only one value from each warp.
//
// Packets are always whole. What they do not cover follows in rounds of single elements: the end of
// a list, rows that are no multiple of a packet, and an input too short to occupy the threads.
#pragma once

#include <furrow/block/group_operands.cuh>

namespace furrow::detail::tuning {
// The most bytes and items that a thread of a group loads before it uses the first, and its usual
// number of steps for those. More would cost the user's kernel registers, and so occupancy.
inline constexpr int group_bytes_in_flight = 64;
inline constexpr int group_items = 16;
inline constexpr int group_steps = 4;
// The most steps for packets in two or three dimensions, where each step also holds a position.
inline constexpr int group_position_steps = 2;
}  // namespace furrow::detail::tuning

namespace furrow::detail::inline FURROW_MODE {

// Counts through the positions of a shape as a number of Rank digits, so that a step needs no
// division.
template <int Rank>
struct odometer {
  shape3 shape;

  [[nodiscard]] __device__ index3 position(index_t flat) const {
    if constexpr (Rank == 1) return {0, 0, flat};
    auto const n = static_cast<std::uint64_t>(flat);  // unsigned division is faster
    std::uint64_t const row = n / static_cast<std::uint64_t>(shape.cols);
    std::uint64_t const layer = Rank == 3 ? row / static_cast<std::uint64_t>(shape.rows) : 0;
    return {layer, static_cast<index_t>(row) - static_cast<index_t>(layer) * shape.rows,
            flat - static_cast<index_t>(row) * shape.cols};
  }

  // The position n elements after `at`, where `by` is position(n).
  [[nodiscard]] __device__ index3 advanced(index3 at, index3 by) const {
    at = {at.layer + by.layer, at.row + by.row, at.col + by.col};
    if (Rank >= 2 && at.col >= shape.cols) at = {at.layer, at.row + 1, at.col - shape.cols};
    if (Rank == 3 && at.row >= shape.rows) at = {at.layer + 1, at.row - shape.rows, at.col};
    return at;
  }
};

enum class round_layout : std::uint8_t { striped, by_warps };

// A thread's share of one round.
template <int Length, int Steps>
struct round_share {
  static constexpr int length = Length;
  static constexpr int steps = Steps;

  index3 at[Steps];  // where its packets start
  index_t first;     // where the round starts, as a flat index
  int size;          // the packets of the round
  int own;           // the first of those that is this thread's, if it has any
  int apart;         // the packets from one of its steps to the next

  [[nodiscard]] __device__ int packet(int step) const { return own + step * apart; }
  [[nodiscard]] __device__ bool has(int step) const { return packet(step) < size; }

  template <class Operand>
  __device__ __forceinline__ void load(Operand const& in,
                                       typename Operand::template packets<Length>* loaded) const {
#pragma unroll
    for (int k = 0; k < Steps; ++k) {
      if (has(k)) loaded[k] = in.template load<Length>(at[k]);
    }
  }
};

// Calls round(share) in all threads for the `packets` packets from the flat index `first` on.
template <class Group, round_layout Layout, int Length, int Steps, int Rank, class Round>
__device__ __forceinline__ void walk_rounds(odometer<Rank> const& order, index_t first,
                                            index_t packets, Round& round) {
  using threads = threads_of<Group>;
  round_share<Length, Steps> share;
  share.own = threads::rank();
  share.apart = threads::size();
  int most = Steps * threads::size();
  if constexpr (Layout == round_layout::by_warps) {
    // A last warp that lacks lanes stays idle. If it is the only one, it takes one step.
    share.own = threads::warp() * warp_size * Steps + threads::lane();
    share.apart = warp_size;
    most = threads::size() < warp_size ? threads::size() : Steps * (threads::size() & -warp_size);
  }
#pragma unroll 1
  for (; packets > 0; packets -= share.size, first += share.size * Length) {
    share.first = first;
    share.size = static_cast<int>(min<index_t>(packets, most));
    share.at[0] = order.position(first + share.own * Length);
    index3 const step = order.position(share.apart * Length);
#pragma unroll
    for (int k = 1; k < Steps; ++k) share.at[k] = order.advanced(share.at[k - 1], step);
    round(share);
  }
}

// Calls round(share) for all of `in`, with packets of Length elements in up to Steps steps.
template <class Group, round_layout Layout, int Length, int Steps, class Operand, class Round>
__device__ __forceinline__ void walk_group(Operand const& in, Round&& round) {
  odometer<Operand::rank> const order{in.shape()};
  constexpr int most_steps = Length == 1 ? tuning::group_steps : tuning::group_position_steps;
  constexpr int steps = Operand::rank == 1 ? Steps : min(Steps, most_steps);
  index_t packets = 0;
  if constexpr (Length > 1) {
    if (in.size() >= tuning::group_steps * threads_of<Group>::size() &&
        (Operand::rank == 1 || in.shape().cols % Length == 0)) {
      packets = static_cast<index_t>(static_cast<std::uint64_t>(in.size()) / Length);
    }
    detail::walk_rounds<Group, Layout, Length, steps>(order, 0, packets, round);
  }
  detail::walk_rounds<Group, Layout, 1, Length == 1 ? steps : tuning::group_steps>(
      order, packets * Length, in.size() - packets * Length, round);
}

// The steps for packets of `length` elements, each of which takes `bytes` of a thread's registers.
__host__ __device__ constexpr int steps_for(int length, int bytes, int most = tuning::group_steps) {
  return clamp(min(tuning::group_bytes_in_flight / max(bytes, 1), tuning::group_items) / length, 1,
               most);
}

template <int... A, int... B>
__host__ __device__ constexpr int packet_length_of(int word_bytes,
                                                   std::integer_sequence<int, A...> /*sizes*/,
                                                   std::integer_sequence<int, B...> /*more*/) {
  return packet_length(word_bytes, {A..., B...});
}

// The length of the packets for an input, and an output if that is written in packets too.
template <class In, class Out = In, int WordBytes = vector_bytes>
inline constexpr int group_packet_length =
    packet_length_of(WordBytes, typename In::element_sizes{}, typename Out::element_sizes{});

}  // namespace furrow::detail::inline FURROW_MODE
