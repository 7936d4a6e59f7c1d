// The GPU's side of an extremum_sink. Within a packet, values come in order and a place is a small
// number, so only the best of each is compared in full.
#pragma once

#include <cuda_runtime.h>

#include <furrow/reduce/detail/extremum_sink.hpp>
#include <furrow/reduce/detail/gpu.cuh>

namespace furrow::detail::inline FURROW_MODE {

// The best value of a packet so far.
template <class T, bool Greatest>
struct best_of_packet {
  extremum<T, int> best;

  __device__ __forceinline__ void collect(int i, T value) {
    if (i == 0 || more_extreme<Greatest>::beats(value, best.value) || detail::is_nan(best.value))
      best = {value, i};
  }
  [[nodiscard]] __device__ extremum<T, int> found() const { return best; }
};

// A small integer shares a word with its place, so that one comparison serves both.
template <integer T, bool Greatest>
  requires(sizeof(T) <= 2)
struct best_of_packet<T, Greatest> {
  static constexpr int places = 256;
  static constexpr int reversed = Greatest ? places - 1 : 0;

  int best;

  __device__ __forceinline__ void collect(int i, T value) {
    int const key = value * places + (i ^ reversed);
    best = i == 0 ? key : Greatest ? greater(best, key) : lesser(best, key);
  }
  [[nodiscard]] __device__ extremum<T, int> found() const {
    return {static_cast<T>(best >> ceil_log2(places)), (best & (places - 1)) ^ reversed};
  }
};

template <class T, class Index, bool Greatest>
class writer<extremum_sink<T, Index, Greatest>> : public unstored_writer {
  using sink_type = extremum_sink<T, Index, Greatest>;
  using threads_writer = writer<typename sink_type::reduction>;

 public:
  template <int Length>
  using values = best_of_packet<T, Greatest>;

  template <class Call, class Enqueue>
  static void around_kernel(Call const& call, gpu const& ex, sink_type& sink, index_t tiles,
                            Enqueue enqueue) {
    threads_writer::around_kernel(call, ex, sink.all, tiles, enqueue);
  }

  __device__ explicit writer(sink_type const& sink) : sink_(sink), mine_(sink.start()) {}

  __device__ __forceinline__ void put(index2 at, T value) { mine_.put(at, value); }

  template <int Length>
  __device__ __forceinline__ void collect(values<Length>& best, int i, T value) const {
    best.collect(i, value);
  }

  template <class Kernel, int Length>
  __device__ __forceinline__ void put_packet(row_threads const& /*self*/, index2 first, int k,
                                             int count, values<Length> const& best) {
    if (k < count)
      put({first.row, first.col + (k * Length + best.found().index)}, best.found().value);
  }

  template <int Length, int Rows>
  __device__ __forceinline__ void put_patch(index2 at, values<Length> const (&rows)[Rows]) {
#pragma unroll
    for (int y = 0; y < Rows; ++y)
      put({at.row + y, at.col + rows[y].found().index}, rows[y].found().value);
  }

  __device__ __forceinline__ void close(index_t tile) const {
    threads_writer all(sink_.all);
    all.put({}, partial<extremum<T, Index>>::of(sink_.located(mine_.best)));
    all.close(tile);
  }

 private:
  sink_type const& sink_;
  running_extremum<T, Greatest> mine_;
};

}  // namespace furrow::detail::inline FURROW_MODE
