// Two sinks for flags, which are the results of a predicate: one stores a bit for each flag, and
// the other counts those that are set.
#pragma once

#include <furrow/engine/scratch.hpp>

namespace furrow::detail::tuning {
// Elements per thread on short rows: enough to amortize the block's sum and its atomic.
inline constexpr int count_elements_each = 32;
}  // namespace furrow::detail::tuning

namespace furrow::detail {

struct mask_word {
  std::uint32_t bits;
};

inline namespace FURROW_MODE {

// The part of a writer that collects a packet's flags as the bits of a register.
struct flags_as_bits {
  template <int Length>
  using values = std::uint32_t;

  template <int Length>
  __device__ __forceinline__ void collect(std::uint32_t& bits, int i, bool flag) const {
    if (i == 0) bits = 0;
    detail::add_bit_if(flag, bits, i);
  }
};

// Stores a bit per position, in row-major order with no padding. `words` must be zeroed beforehand.
struct mask_sink {
  using form = as_bool;
  using stored_bytes = std::integer_sequence<int>;
  static constexpr int bytes_in_flight = tuning::reduce_bytes_in_flight;
  static constexpr int elements_each = 1;

  mask_word* words;
  shape2 shape;       // of a layer
  index_t first = 0;  // the bit of position (0, 0)

  [[nodiscard]] FURROW_HOST_DEVICE mask_sink layer(index_t which) const {
    return {words, shape, which * shape.rows * shape.cols};
  }
};

template <>
class writer<mask_sink> : public accumulating_writer<writer<mask_sink>>, public flags_as_bits {
 public:
  __device__ explicit writer(mask_sink const& sink) : sink_(sink) {}

  __device__ __forceinline__ void put(index2 at, bool flag) const {
    if (flag) set_bits(at, 1);
  }

  __device__ __forceinline__ void put_values(index2 at, int offset, std::uint32_t bits) const {
    if (bits != 0) set_bits({at.row, at.col + offset}, bits);
  }

  __device__ void close(index_t /*tile*/) const {}

 private:
  // The bits may straddle two words, which other threads also write.
  __device__ __forceinline__ void set_bits(index2 at, std::uint32_t bits) const {
    index_t const first = sink_.first + at.row * sink_.shape.cols + at.col;
    mask_word* const word = sink_.words + (first >> 5);
    auto const shift = static_cast<unsigned>(first);  // the funnel shifts take it modulo 32
    atomicOr(&word->bits, __funnelshift_l(0, bits, shift));
    if (unsigned const rest = __funnelshift_l(bits, 0, shift); rest != 0) {
      atomicOr(&word[1].bits, rest);
    }
  }

  mask_sink const& sink_;
};

// Counts the flags that are set. With Form = as_value<int>, each value is itself a count.
template <class Form = as_bool>
struct count_sink {
  using form = Form;
  using stored_bytes = std::integer_sequence<int>;
  static constexpr int bytes_in_flight = tuning::reduce_bytes_in_flight;
  static constexpr int elements_each = tuning::count_elements_each;

  index_t* total;
  index_t* sum = nullptr;  // zeroed scratch memory, or null if there is only one block
  int head = 0;            // the elements of each row before its first packet

  [[nodiscard]] FURROW_HOST_DEVICE count_sink layer(index_t /*which*/) const { return *this; }
};

template <>
inline constexpr bool takes_single_elements<count_sink<as_value<int>>> = true;

// This is a kernel because the body of a conditional graph node may not memcpy to managed memory.
struct copy_count {
  index_t const* sum;
  index_t* total;

  __device__ void operator()(index_t /*thread*/) const { *total = *sum; }
};

template <class Form>
class writer<count_sink<Form>> : public accumulating_writer<writer<count_sink<Form>>>,
                                 public flags_as_bits {
 public:
  static constexpr bool takes_packets = !takes_single_elements<count_sink<Form>>;

  // Blocks add to scratch memory: `total` may be pinned host memory, where atomics cross the bus.
  template <class Call, class Enqueue>
  static void around_kernel(Call const& call, gpu const& ex, count_sink<Form>& sink, index_t tiles,
                            Enqueue enqueue) {
    if (tiles == 1) return enqueue();
    scratch_buffer const sum(call.name, ex, size_of<index_t>);
    sum.clear(call.name, ex);
    sink.sum = sum.data<index_t>();
    enqueue();
    detail::enqueue_for_each(call, ex, 1, copy_count{sink.sum, sink.total});
  }

  __device__ explicit writer(count_sink<Form> const& sink) : sink_(sink) {}

  template <int Length>
  [[nodiscard]] __device__ int head(index_t /*row*/) const {
    return Length == 1 ? 0 : sink_.head;
  }

  __device__ __forceinline__ void put(index2 /*at*/, typename Form::type value) {
    count_ += static_cast<int>(value);
  }

  __device__ __forceinline__ void put_values(index2 /*at*/, int /*offset*/, std::uint32_t bits) {
    count_ += __popc(bits);
  }

  __device__ __forceinline__ void close(index_t /*tile*/) const {
    int const count = sum_over_warps(detail::warp_sum(count_)).total;
    if (thread_id() != 0) return;
    if (sink_.sum == nullptr) {
      *sink_.total = count;
    } else if (count != 0) {
      atomicAdd(reinterpret_cast<unsigned long long*>(sink_.sum),
                static_cast<unsigned long long>(count));
    }
  }

 private:
  count_sink<Form> const& sink_;
  int count_ = 0;
};

// Walks a source into a count_sink. Its tiles are about as long as a reduction's.
template <class Call, class Source, class Sink>
void walk_count(Call const& call, gpu const& ex, Source from, Sink sink) {
  using packets = packet_shape<Source, Sink>;
  // With no load latency to hide the block's sum, it takes more steps to amortize.
  constexpr int max_steps = tuning::reduce_steps * (packets::loads ? 1 : 2);
  from.over = detail::merge_rows(from.over, from.leaves);
  if (from.size() == 0) from.over.bound = {1, 0};
  shape2 const shape = from.shape();
  if (has_short_rows(shape)) return detail::walk_elements(call, ex, from, sink);
  // A count is exact in any order, so the packets can be aligned for the first leaf's loads.
  if constexpr (constexpr int bytes = item_t<0, typename Source::leaf_tuple>::bytes; bytes != 0) {
    sink.head =
        elements_to_align(address_of(detail::item<0>(from.leaves).data), bytes, packets::length);
  }
  // If one block can cover the input, it needs neither scratch memory nor a second launch.
  if (shape.rows <= block_size) {
    int const lane_bits = block_bits - ceil_log2(shape.rows);
    if (index_t const steps = ceil_div(shape.cols, packets::length << lane_bits);
        steps <= max_steps) {
      return detail::walk_packets(call, ex, from, sink,
                                  {{lane_bits, static_cast<int>(steps)}, {1, 1}});
    }
  }
  bool const is_short =
      from.size() < tuning::least_reduce_blocks * block_size * max_steps * packets::length;
  detail::walk_packets(
      call, ex, from, sink,
      plan_tiles(shape, packets::length, is_short ? max_steps / 2 : max_steps, max_steps));
}

}  // namespace FURROW_MODE
}  // namespace furrow::detail
