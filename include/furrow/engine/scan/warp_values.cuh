// The tile of a scan or an expansion: a source's values in row-major order, in shared memory as Ts.
// Each warp loads and stores its part with coalesced accesses. In between, each lane works on
// consecutive values, its `own` (CUB's blocked arrangement).
//
// Which lane owns a value depends only on its flat index, not on an address, a pitch or the length
// of a row. So neither do the bits of a float sum.
#pragma once

#include <furrow/block/async_copy.cuh>
#include <furrow/core/accumulate.hpp>
#include <furrow/engine/walk_kernels.cuh>

namespace furrow::detail::tuning {
// Shared memory per thread: the most that still allows six blocks per SM.
inline constexpr int scan_thread_bytes = 144;
// What a thread loads through registers at once: bytes of packets, or else single elements.
inline constexpr int scan_bytes_in_flight = 80;
inline constexpr int scan_element_batch = 6;
}  // namespace furrow::detail::tuning

namespace furrow::detail::inline FURROW_MODE {

// A source, cut into tiles of consecutive values.
template <class Source, class T>
struct scanned_source {
  static constexpr int length = packet_shape<Source, plane_sink<T>>::length;
  // Packets per thread. It is odd, so that lanes reading their own values have no bank conflicts.
  static constexpr int depth = (max(tuning::scan_thread_bytes / (length * size_of<T>), 1) - 1) | 1;
  static constexpr int thread_values = depth * length;
  static constexpr int warp_values = warp_size * thread_values;
  static constexpr int tile_values = block_size * thread_values;

  Source from;
  long_divisor row_length{from.shape().cols};

  [[nodiscard]] __device__ index_t size() const {
    return Source::is_counted ? from.over.cols() : from.size();
  }

  // The tiles to launch for, at least one. A counted source may turn out to have fewer.
  [[nodiscard]] index_t max_tiles(char const* function) const {
    if (from.size() > index_t{max_grid.x} * tile_values) refuse_input_size(function, from.shape());
    return max<index_t>(ceil_div(from.size(), tile_values), 1);
  }
  // The values in a tile, and the threads that have any.
  [[nodiscard]] __device__ int size_of_tile(index_t tile) const {
    return static_cast<int>(min<index_t>(size() - tile * tile_values, tile_values));
  }
  [[nodiscard]] __device__ int threads_of_tile(index_t tile) const {
    return (size_of_tile(tile) + thread_values - 1) / thread_values;
  }
  [[nodiscard]] __device__ index_t last_tile() const {
    return max<index_t>(size() - 1, 0) / tile_values;
  }
};

// Aligned, since cp.async is a sixth slower into a tile that starts in the middle of a sector.
template <class T, int Count>
struct alignas(cache_line_bytes) tile_storage {
  unsigned char bytes[Count * size_of<T>];

  [[nodiscard]] __device__ T* data() { return reinterpret_cast<T*>(bytes); }
};

// One warp's part of a tile. All its lanes call each member.
template <class Source, class T>
class warp_values {
  using input_type = scanned_source<Source, T>;
  static constexpr int length = input_type::length;
  static constexpr int depth = input_type::depth;

 public:
  // `shared` is the block's tile_storage.
  __device__ warp_values(input_type const& input, index_t tile, T* shared)
      : input_(input), values_(shared + warp_id() * input_type::warp_values) {
    index_t const first = (tile * warps_per_block + warp_id()) * input_type::warp_values;
    count_ = static_cast<int>(clamp(input.size() - first, 0, input_type::warp_values));
    start_ = wrapped({0, first});
    is_whole_ =
        count_ == input_type::warp_values && start_.col + count_ <= input.row_length.value();
  }

  __device__ __forceinline__ void load() const {
    is_whole_ ? load_packets() : load_elements();
    __syncwarp();
  }

  // Calls visit(whether it is the first, value) for each of the lane's own values, in order.
  template <class Visit>
  __device__ __forceinline__ void for_each_own(Visit visit) const {
    for_each_own_packet([&](T* at, bool is_first, int present) {
      packet<T, length> held;
      held.load_aligned(at);
#pragma unroll
      for (int i = 0; i < length; ++i) {
        if (i < present) visit(is_first && i == 0, held[i]);
      }
    });
  }

  // The same, and replaces each value with what `visit` returns.
  template <class Visit>
  __device__ __forceinline__ void replace_own(Visit visit) const {
    for_each_own_packet([&](T* at, bool is_first, int present) {
      packet<T, length> held;
      packet<T, length> changed;
      held.load_aligned(at);
#pragma unroll
      for (int i = 0; i < length; ++i)
        changed.set(i, i < present ? visit(is_first && i == 0, held[i]) : held[i]);
      changed.store_aligned(at);
    });
  }

  // Stores finish(whether it is the warp's first, value) for each value, at its position in `to`.
  // The caller must put a barrier between replace_own and this.
  template <class Leaf, class Finish>
  __device__ __forceinline__ void store(Leaf const& to, Finish finish) const {
    using output = typename Leaf::value_type;
    using stored = packet<output, length>;
    output* const first = to.address(start_.row, start_.col);
    if (!is_whole_ || !stored::is_aligned(first, stored::width)) {
#pragma unroll 2
      for (int i = lane_id(); i < count_; i += warp_size) {
        index2 const at = position(i);
        detail::put(to.address(at.row, at.col),
                    detail::as_total<output>(finish(i == 0, values_[i])));
      }
      return;
    }
#pragma unroll 3
    for (int k = 0; k < depth; ++k) {
      int const offset = striped(k);
      packet<T, length> held;
      stored finished;
      held.load_aligned(values_ + offset);
#pragma unroll
      for (int i = 0; i < length; ++i) {
        finished.set(i, detail::as_total<output>(finish(i == 0 && offset == 0, held[i])));
      }
      finished.store_words(first + offset);
    }
  }

 private:
  // The offset of the lane's k-th packet in a coalesced access.
  __device__ static int striped(int k) { return (k * warp_size + lane_id()) * length; }

  // Wraps a position past the end of its row into a later row.
  [[nodiscard]] __device__ index2 wrapped(index2 at) const {
    if (at.col < input_.row_length.value()) return at;
    index_t const rows = input_.row_length.quotient(at.col);
    return {at.row + rows, at.col - rows * input_.row_length.value()};
  }
  [[nodiscard]] __device__ index2 position(int offset) const {
    return wrapped({start_.row, start_.col + offset});
  }

  // Calls visit(address of a packet, whether it is the first, how many values it holds).
  template <class Visit>
  __device__ __forceinline__ void for_each_own_packet(Visit visit) const {
    T* const own = values_ + lane_id() * input_type::thread_values;
    int const count =
        min(count_ - lane_id() * input_type::thread_values, input_type::thread_values);
    int first = 0;
#pragma unroll 1
    for (; first + length <= count; first += length) visit(own + first, first == 0, length);
    if (length > 1 && first < count) visit(own + first, first == 0, count - first);
  }

  __device__ __forceinline__ void load_packets() const {
    Source const& from = input_.from;
    auto const leaves = detail::cursors(from.leaves, start_.row, start_.col);
    // Values that need no conversion go straight to shared memory.
    if constexpr (std::is_same_v<decltype(leaves), tuple<T const*> const> && is_plain<Source> &&
                  !std::is_same_v<T, bool>) {
      if (T const* const first = detail::item<0>(leaves);
          packet<T, length>::is_aligned(first, packet<T, length>::width)) {
#pragma unroll
        for (int k = 0; k < depth; ++k) {
          detail::async_copy_aligned<packet<T, length>, true>(values_ + striped(k),
                                                              first + striped(k));
        }
        wait_for_async_copies();
      } else {
        load_elements();
      }
    } else {
      constexpr int batch =
          packet_shape<Source, plane_sink<T>>::packets_in(tuning::scan_bytes_in_flight, depth);
#pragma unroll 1
      for (int first = 0; first < depth; first += batch) {
        decltype(detail::fetch_all<length>(leaves, 0)) fetched[batch];
#pragma unroll
        for (int b = 0; b < batch; ++b) {
          if (depth % batch == 0 || first + b < depth)
            fetched[b] = detail::fetch_all<length>(leaves, striped(first + b));
        }
#pragma unroll
        for (int b = 0; b < batch; ++b) {
          if (depth % batch != 0 && first + b >= depth) break;
          packet<T, length> values;
#pragma unroll
          for (int i = 0; i < length; ++i)
            values.set(i, detail::invoke_at<as_value<T>>(from.project, fetched[b], i));
          values.store_aligned(values_ + striped(first + b));
        }
      }
    }
  }

  __device__ __forceinline__ void load_elements() const {
    Source const& from = input_.from;
    constexpr int batch = clamp(tuning::map_bytes_in_flight / max(Source::bytes_read, 1), 1,
                                tuning::scan_element_batch);
#pragma unroll 1
    for (int first = lane_id(); first < count_; first += batch * warp_size) {
      decltype(detail::fetch_all<1>(detail::cursors(from.leaves, 0, 0), 0)) fetched[batch];
#pragma unroll
      for (int b = 0; b < batch; ++b) {
        index2 const at = position(min(first + b * warp_size, count_ - 1));
        fetched[b] = detail::fetch_all<1>(detail::cursors(from.leaves, at.row, at.col), 0);
      }
#pragma unroll
      for (int b = 0; b < batch; ++b) {
        if (int const i = first + b * warp_size; i < count_) {
          detail::put(values_ + i, detail::invoke_at<as_value<T>>(from.project, fetched[b], 0));
        }
      }
    }
  }

  input_type const& input_;
  T* values_;
  index2 start_;
  int count_;
  bool is_whole_;  // whether the warp's part is full, and lies within one row
};

}  // namespace furrow::detail::inline FURROW_MODE
