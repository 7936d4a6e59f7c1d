// The sink that keeps a bit for each verdict, row by row and without gaps.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>
#include <furrow/block/warp.cuh>
#include <furrow/expr/writer.cuh>
#include <utility>

namespace furrow::detail {

struct mask_word {
  std::uint32_t bits;
};

inline namespace FURROW_MODE {

// The bits are zero before the launch. Positions count from the `first`.
struct mask_sink {
  using form = as_bool;
  using stored_bytes = std::integer_sequence<int>;
  static constexpr int bytes_in_flight = tuning::reduce_bytes_in_flight;
  static constexpr int elements_each = 1;

  mask_word* words;
  shape2 shape;  // of a layer
  index_t first = 0;

  [[nodiscard]] FURROW_HOST_DEVICE mask_sink layer(index_t which) const {
    return {words, shape, which * shape.rows * shape.cols};
  }
};

template <>
class writer<mask_sink> : public unstored_writer {
 public:
  template <int Length>
  using values = std::uint32_t;

  __device__ explicit writer(mask_sink const& sink) : sink_(sink) {}

  __device__ __forceinline__ void put(index2 at, bool passes) const {
    if (passes) set_bits(at, 1);
  }

  template <int Length>
  __device__ __forceinline__ void collect(std::uint32_t& bits, int i, bool passes) const {
    if (i == 0) bits = 0;
    detail::add_bit_if(passes, bits, i);
  }

  template <class Kernel, int Length>
  __device__ __forceinline__ void put_packet(row_threads const& /*self*/, index2 first, int k,
                                             int count, std::uint32_t const& bits) const {
    if (k < count && bits != 0) set_bits({first.row, first.col + k * Length}, bits);
  }

  template <int Length, int Rows>
  __device__ __forceinline__ void put_patch(index2 at, std::uint32_t const (&rows)[Rows]) const {
#pragma unroll
    for (int y = 0; y < Rows; ++y) {
      if (rows[y] != 0) set_bits({at.row + y, at.col}, rows[y]);
    }
  }

  __device__ void close(index_t /*tile*/) const {}

 private:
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

}  // namespace FURROW_MODE
}  // namespace furrow::detail
