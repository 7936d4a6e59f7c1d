// rank, compact, split and where, by a block or a warp.
//
// The last three do what the host's calls of these names do, on views of shared or global memory.
// An output that is too short stops the kernel, and nothing is written past its end. A block uses
// 128 bytes of shared memory, and a warp none.
#pragma once

#include <furrow/block/group_walk.cuh>

namespace furrow {
namespace detail {
namespace tuning {
// A lane stores its kept items one by one, so longer packets would spread a warp's stores over more
// sectors. It makes up for that with more steps, as far as its registers allow.
inline constexpr int group_compaction_word_bytes = 4;
inline constexpr int group_compaction_steps = 8;
}  // namespace tuning

struct flag_rank {
  int place;
  int many;
};

template <class Yes, class No>
struct filled_parts {
  Yes first;
  No second;
};

inline namespace FURROW_MODE {

// Which of a thread's items a round keeps, and their ranks. A warp keeps at most 128 items in a
// step, so one prefix sum counts four steps, with a byte for each.
template <class Group, int Length, int Steps>
class round_ranks {
  static_assert(Length * warp_size < 256);
  static constexpr int words = ceil_div(Steps, 4);
  static constexpr unsigned each_byte = 0x01010101;

 public:
  __device__ __forceinline__ void keep_if(bool keep, int step, int i) {
    add_bit_if(keep, flags_[step / 4], 8 * (step % 4) + i);
  }

  [[nodiscard]] __device__ bool keeps(int step, int i) const {
    return (flags_[step / 4] >> (8 * (step % 4) + i) & 1U) != 0;
  }

  // Ranks the items, and returns how many the round keeps. Has one barrier.
  __device__ __forceinline__ int scan() {
    unsigned of_warp = 0;
#pragma unroll
    for (int w = 0; w < words; ++w) {
      unsigned counts = 0;
#pragma unroll
      for (int i = 0; i < Length; ++i)
        counts += Length == 1 ? flags_[w] : flags_[w] >> i & each_byte;
      unsigned const through = warp_inclusive_sum(counts);
      before_lane_[w] = through - counts;
      of_step_[w] = __shfl_sync(all_lanes, through, threads_of<Group>::lanes() - 1);
      of_warp = __dp4a(of_step_[w], each_byte, of_warp);
    }
    count_prefix const warps = detail::count_warps<Group>(static_cast<int>(of_warp));
    before_step_ = static_cast<unsigned>(warps.before);
    return warps.total;
  }

  // The kept items before this thread's packet. Call it once for each step, in order.
  __device__ __forceinline__ unsigned next(int step) {
    unsigned const byte = 1U << 8 * (step % 4);
    unsigned const before = __dp4a(before_lane_[step / 4], byte, before_step_);
    before_step_ = __dp4a(of_step_[step / 4], byte, before_step_);
    return before;
  }

 private:
  unsigned flags_[words] = {};
  unsigned before_lane_[words];
  unsigned of_step_[words];
  unsigned before_step_;
};

// The part of an output that a round fills.
struct list_part {
  index_t first;
  int count;
};

// The addresses at which a round stores its part of an output. Stops if that is too short.
template <class Group, class Out>
__device__ __forceinline__ typename Out::pointers room_in(char const* function, char const* name,
                                                          Out const& out, list_part part) {
  threads_of<Group>::require(part.first + part.count <= out.size(),
                             "furrow::%s: '%s' has room for %lld items, but needs %lld or more\n",
                             function, name, out.size(), part.first + part.count);
  return out.pointers_from(part.first);
}

// An item on its way to an output.
template <class Packets>
struct ranked_item {
  Packets const& packets;
  int i;           // its element in each packet
  index3 at;       // its position in the input
  unsigned index;  // how many items of the round come before it
  unsigned place;  // how many kept items of the round come before it
  bool is_kept;
};

// ---- Targets. Each round calls open(kept, rejected), and then put(item) for each of its items.

template <class Group, class Out>
struct compact_target {
  Out out;
  typename Out::pointers room{};

  __device__ __forceinline__ void open(list_part kept, list_part /*rejected*/) {
    room = detail::room_in<Group>("compact", "out", out, kept);
  }

  template <class Item>
  __device__ __forceinline__ void put(Item const& item) const {
    if (item.is_kept) Out::put(room, item.place, item.packets, item.i);
  }
};

template <class Group, class Out>
struct split_target {
  Out yes;
  Out no;
  typename Out::pointers yes_room{};
  typename Out::pointers no_room{};

  __device__ __forceinline__ void open(list_part kept, list_part rejected) {
    yes_room = detail::room_in<Group>("split", "yes", yes, kept);
    no_room = detail::room_in<Group>("split", "no", no, rejected);
  }

  template <class Item>
  __device__ __forceinline__ void put(Item const& item) const {
    if (item.is_kept) {
      Out::put(yes_room, item.place, item.packets, item.i);
    } else {
      Out::put(no_room, item.index - item.place, item.packets, item.i);
    }
  }
};

template <class Group, class Index>
struct where_target {
  operand_t<view1d<Index>> out;
  Index* room = nullptr;
  index_t first = 0;  // the round's first item

  __device__ __forceinline__ void open(list_part kept, list_part rejected) {
    room = detail::item<0>(detail::room_in<Group>("where", "out", out, kept));
    first = kept.first + rejected.first;
  }

  template <class Item>
  __device__ __forceinline__ void put(Item const& item) const {
    if (!item.is_kept) return;
    if constexpr (integer<Index>) {
      room[item.place] = static_cast<Index>(first + item.index);
    } else {
      room[item.place] = position_of<std::is_same_v<Index, index3> ? 3 : 2>(
          item.at.layer, item.at.row, item.at.col);
    }
  }
};

// Ranks the items of a round, and gives each to the target.
//
// It is safe in place: a round loads all its items before its first barrier, and stores after that,
// and never beyond its own end.
template <class Group, class In, class Pred, class Target>
struct select_round {
  In const& in;
  Pred const& pred;
  Target target;
  index_t kept = 0;

  template <int Length, int Steps>
  __device__ __forceinline__ void operator()(round_share<Length, Steps> const& share) {
    using packets = typename In::template packets<Length>;
    packets loaded[Steps];
    share.load(in, loaded);
    round_ranks<Group, Length, Steps> ranks;
#pragma unroll
    for (int k = 0; k < Steps; ++k) {
      if (!share.has(k)) continue;
#pragma unroll
      for (int i = 0; i < Length; ++i)
        ranks.keep_if(detail::invoke_at<as_bool>(pred, loaded[k], i), k, i);
    }

    int const total = ranks.scan();
    target.open({kept, total}, {share.first - kept, share.size * Length - total});
#pragma unroll
    for (int k = 0; k < Steps; ++k) {
      unsigned place = ranks.next(k);
#pragma unroll
      for (int i = 0; i < Length; ++i) {
        index3 const at{share.at[k].layer, share.at[k].row, share.at[k].col + i};
        auto const index = static_cast<unsigned>(share.packet(k) * Length + i);
        if (ranks.keeps(k, i)) {
          target.put(ranked_item<packets>{loaded[k], i, at, index, place++, true});
        } else if (share.has(k)) {
          target.put(ranked_item<packets>{loaded[k], i, at, index, place, false});
        }
      }
    }
    kept += total;
    threads_of<Group>::sync();
  }
};

// Returns the number of kept items.
template <class Group, class In, class Pred, class Target>
__device__ __forceinline__ index_t select_in_group(char const* function, In const& in,
                                                   Pred const& pred, Target const& target) {
  constexpr int length = group_packet_length<In, In, tuning::group_compaction_word_bytes>;
  constexpr int steps = steps_for(length, In::bytes, tuning::group_compaction_steps);
  detail::require_takes<Group, Pred>(function, in);
  select_round<Group, In, Pred, Target> rounds{in, pred, target};
  detail::walk_group<Group, round_layout::by_warps, length, steps>(in, rounds);
  return rounds.kept;
}

// The operand of a 1D output for the items of `in`, which may start where `in` does.
template <class Group, class In, class Out>
__device__ __forceinline__ operand_t<Out> item_output_in_group(char const* function, In const& in,
                                                               Out& out) {
  static_assert(operand_t<Out>::rank == 1, "furrow: the output of a compaction must be 1D");
  static_assert(std::is_same_v<typename In::values, typename operand_t<Out>::values>,
                "furrow: a compaction's output must have the element types of its input");
  auto const to = detail::output_of<Group>(function, out);
  detail::require_group_apart<Group>(function, in, to, sharing::same_start);
  return to;
}

template <class Group, class In, class Index, class Pred>
__device__ __forceinline__ view1d<Index> where_in_group(In const& in, view1d<Index> out,
                                                        Pred const& pred) {
  static_assert(integer<Index> || (In::rank != 1 && std::is_same_v<Index, position_t<In::rank>>),
                "furrow::where: the output must hold integers, or fw::index2 for a 2D input, or "
                "fw::index3 for a 3D one");
  auto const to = detail::output_of<Group>("where", out);
  detail::require_group_apart<Group>("where", in, to, sharing::none);
  if constexpr (integer<Index>) {
    threads_of<Group>::require(
        !detail::integer_less(highest<Index>, in.size() - 1),
        "furrow::where: the output's type cannot number %lld items; use fw::index_t\n", in.size());
  }
  return out.sub(0,
                 detail::select_in_group<Group>("where", in, pred, where_target<Group, Index>{to}));
}

}  // namespace FURROW_MODE
}  // namespace detail

inline namespace FURROW_MODE {

/// Ranks one flag of each thread. `place` is the number of set flags in the threads before this
/// one, and `many` that in all of them: auto [place, many] = fw::rank(all, keep).
template <detail::thread_group Group>
[[nodiscard]] __device__ __forceinline__ detail::flag_rank rank(Group /*group*/, bool keep) {
  using threads = detail::threads_of<Group>;
  threads::sync();
  unsigned const ballot = __ballot_sync(detail::all_lanes, keep);
  auto const warps = detail::count_warps<Group>(__popc(ballot));
  return {warps.before + detail::lanes_before(ballot, threads::lane()), warps.total};
}

/// Copies the items of `in` that satisfy `pred` to `out`, in their order, and returns the filled
/// part of `out` to every thread. `out` may start where `in` does.
template <detail::thread_group Group, class In, class Out, class Pred>
__device__ __forceinline__ detail::group_view_t<Out> compact(Group /*group*/, In const& in,
                                                             Out&& out, Pred const& pred) {
  detail::threads_of<Group>::sync();
  auto const from = detail::operand_of(in);

  detail::compact_target<Group, detail::operand_t<Out>> const target{
      detail::item_output_in_group<Group>("compact", from, out)};
  index_t const total = detail::select_in_group<Group>("compact", from, pred, target);
  return detail::slice(detail::as_group_view(out), 0, total);
}

/// Copies the items of `in` that satisfy `pred` to `yes` and the rest to `no`, and returns the
/// filled parts of both, as `first` and `second`. One of the outputs may start where `in` does.
template <detail::thread_group Group, class In, class Yes, class No, class Pred>
__device__ __forceinline__ detail::filled_parts<detail::group_view_t<Yes>, detail::group_view_t<No>>
split(Group /*group*/, In const& in, Yes&& yes, No&& no, Pred const& pred) {
  detail::threads_of<Group>::sync();
  auto const from = detail::operand_of(in);

  detail::split_target<Group, detail::operand_t<Yes>> const target{
      detail::item_output_in_group<Group>("split", from, yes),
      detail::item_output_in_group<Group>("split", from, no)};
  detail::require_group_apart<Group>("split", target.yes, target.no, detail::sharing::none);
  index_t const total = detail::select_in_group<Group>("split", from, pred, target);
  return {detail::slice(detail::as_group_view(yes), 0, total),
          detail::slice(detail::as_group_view(no), 0, from.size() - total)};
}

/// Writes the positions of the items of `in` that satisfy `pred` to `out`, and returns its filled
/// part. `in` may also be a size or a shape, with pred(i), pred(row, col) or pred(layer, row, col).
template <detail::thread_group Group, class In = shape2, class Out, class Pred>
__device__ __forceinline__ detail::group_view_t<Out> where(Group /*group*/, In const& in, Out&& out,
                                                           Pred const& pred) {
  static_assert(
      detail::plain_view<detail::group_view_t<Out>> && detail::rank<detail::group_view_t<Out>> == 1,
      "furrow::where: the output must be one 1D view");
  detail::threads_of<Group>::sync();
  if constexpr (requires { detail::indices_of(in); }) {
    return detail::where_in_group<Group>(detail::indices_of(in), detail::as_group_view(out), pred);
  } else {
    return detail::where_in_group<Group>(detail::operand_of(in), detail::as_group_view(out), pred);
  }
}

}  // namespace FURROW_MODE
}  // namespace furrow
