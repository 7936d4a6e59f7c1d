// Writes a wide filter's results to a sink. Each lane has one channel, so columns count channels.
#pragma once

#include <furrow/engine/filter/batch.hpp>
#include <furrow/expr/writer.cuh>

namespace furrow::detail::inline FURROW_MODE {

// For any sink of one-channel pixels. place() returns a position in one layer, to pass to put().
template <class Sink>
class channel_writer {
 public:
  // Constructed and closed by the whole block. Each layer of the sink has `rows` rows.
  __device__ channel_writer(Sink const& sink, index_t layer, index_t rows)
      : out_(sink), first_row_(layer * rows) {}

  [[nodiscard]] __device__ index2 place(index_t row, index_t col) const {
    return {first_row_ + row, col};
  }
  [[nodiscard]] __device__ index2 below(index2 at, int rows) const {
    return {at.row + rows, at.col};
  }
  [[nodiscard]] __device__ static index2 opaque(index2 at) { return at; }

  template <class Y>
  __device__ __forceinline__ void put(index2 at, int further, Y value) {
    out_.put({at.row, at.col + further}, Sink::form::on_device(value));
  }

  __device__ __forceinline__ void close(index_t tile) { out_.close(tile); }

 private:
  writer<Sink> out_;
  index_t first_row_;
};

// For one plane of pixels with any number of channels. A position is a pointer.
template <class Out>
class channel_writer<plane_sink<stack<Out>>> {
  using channel = channel_t<Out>;

 public:
  __device__ channel_writer(plane_sink<stack<Out>> const& sink, index_t layer, index_t /*rows*/)
      : rows_(detail::item<0>(sink.planes).layer(layer)) {}

  [[nodiscard]] __device__ channel* place(index_t row, index_t col) const {
    return detail::channels_in(rows_, row) + col;
  }
  [[nodiscard]] __device__ channel* below(channel* at, int rows) const {
    return detail::advance_bytes(at, rows * rows_.pitch);
  }
  [[nodiscard]] __device__ __forceinline__ static channel* opaque(channel* at) {
    return detail::opaque_global_pointer(at);
  }

  __device__ __forceinline__ void put(channel* at, int further, channel value) const {
    at[further] = value;
  }
  __device__ void close(index_t /*tile*/) const {}

 private:
  plane<Out> rows_;
};

// Writes value(i) down a column from `to`, for i < min(Count, rows). A full one has no predicates.
template <int Count, class Writer, class Place, class Value>
__device__ __forceinline__ void put_column(Writer& out, Place to, int rows, Value value) {
  auto const put = [&](int most) {
#pragma unroll
    for (int i = 0; i < Count; ++i) {
      to = out.opaque(to);
      auto const result = value(i);
      if (i < most) out.put(to, 0, result);
      to = out.below(to, 1);
    }
  };
  rows >= Count ? put(Count) : put(rows);
}

// Gives each lane a line to filter along: one channel of one row, or of one column. With three
// channels, the last two lanes are spare and repeat the first two.
template <int Channels>
struct lane_lines {
  static constexpr int pixels = warp_size / Channels;

  [[nodiscard]] __device__ static bool has_line() { return lane_id() < pixels * Channels; }
  [[nodiscard]] __device__ static int pixel() { return lane_id() / Channels % pixels; }
  [[nodiscard]] __device__ static int channel() { return lane_id() % Channels; }

  // The pitch in shared memory at which lines of `cols` pixels have no bank conflicts.
  FURROW_HOST_DEVICE static constexpr int pitch(int cols) {
    return round_up(cols * Channels, warp_size) + Channels;
  }

  // Warp w holds the w-th Count values of every line. Transposes them through the shared `staging`,
  // and stores the lines as coalesced rows from `corner`, clipped to `size`. Contains a barrier.
  template <class Word, int Count, class Writer, class Convert>
  __device__ __forceinline__ static void put_as_rows(Word const (&values)[Count], Word* staging,
                                                     Writer& out, shape2 size, index2 corner,
                                                     Convert convert) {
    constexpr int cols = warps_per_block * Count;
    Word* const mine = staging + pixel() * pitch(cols) + warp_id() * Count * Channels + channel();
    if (has_line()) {
#pragma unroll
      for (int i = 0; i < Count; ++i) mine[i * Channels] = values[i];
    }
    __syncthreads();

    auto const rows = static_cast<int>(min<index_t>(size.rows - corner.row, pixels));
    auto const width = static_cast<int>(min<index_t>(size.cols - corner.col, cols)) * Channels;
    // There may be fewer rows than warps, so each row is split into Channels parts.
#pragma unroll 1
    for (int part = warp_id(); part < rows * Channels; part += warps_per_block) {
      int const row = part / Channels;
      int const first = part % Channels * cols + lane_id();
      Word const* const from = detail::opaque_shared_pointer(staging + row * pitch(cols) + first);
      auto const to = out.opaque(out.place(corner.row + row, corner.col * Channels + first));
#pragma unroll
      for (int i = 0; i < cols; i += warp_size) {
        if (first + i < width) out.put(to, i, convert(from[i]));
      }
    }
  }
};

}  // namespace furrow::detail::inline FURROW_MODE
