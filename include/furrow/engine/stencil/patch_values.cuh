// Computes a patch of a stencil from a tile in shared memory, fully unrolled, so that the compiler
// shares the loads and the common subexpressions of neighbouring pixels.
#pragma once

#include <furrow/block/patch.cuh>
#include <furrow/expr/stencil_source.hpp>

namespace furrow::detail::tuning {
// The largest sum of the radii at which bytes are extracted by dot products. Compile time bounds
// it.
inline constexpr int max_product_radii = 4;
}  // namespace furrow::detail::tuning

namespace furrow::detail::inline FURROW_MODE {

template <class Reach, class F>
inline constexpr extraction extraction_for =
    Reach::row_radius + Reach::col_radius <= tuning::max_product_radii &&
            !traits_of<F>.converts_to_float
        ? extraction::by_product
        : extraction::by_permute;

// Whether a patch of this width is computed from byte_pairs. That depends on the architecture, so
// the host's code must not rely on it.
template <class F, int Cols>
inline constexpr bool computes_pairs = traits_of<F>.reads == pixel_reads::byte_pairs &&
                                       byte_pairs::pay && Cols == byte_pairs::row_bytes;

// Calls put(y, x, value) for each pixel of the patch that starts at `first`, which is at `index` in
// the image. The tile's rows lie `pitch` pixels apart, and those of the patch start at whole words.
template <int Rows, int Cols, class Reach, class Form, class F, class T, class Put>
__device__ __forceinline__ void compute_patch(F const& f, T const* first, int pitch, index2 index,
                                              Put put) {
  if constexpr (computes_pairs<F, Cols>) {
#pragma unroll
    for (int y = 0; y < Rows; ++y) {
      detail::compute_pairs(f, first + y * pitch, pitch, 1,
                            [&](int x, auto const& value) { put(y, x, Form::on_device(value)); });
    }
  } else {
    auto const in_tile = [&](int y, int x) {
      return neighbours<T>(moved(index, {y, x}), first + y * pitch,
                           byte_strides(pitch * size_of<T>, size_of<T>), x,
                           extraction_for<Reach, F>);
    };
    [[maybe_unused]] held_pixels<T, Reach, Rows, Cols> held;
    largest_result largest;
#pragma unroll
    for (int y = 0; y < Rows; ++y) {
#pragma unroll
      for (int x = 0; x < Cols; ++x) {
        // Where offsets are constants, each pixel is copied to registers once. Otherwise the
        // compiler has to merge its repeated reads, which takes most of the compile time.
        if constexpr (traits_of<F>.has_constant_offsets()) {
          held.set_new(y, x, in_tile(0, 0));
          put(y, x,
              detail::apply_on_device<Form>(
                  Reach{}, f, held.around(moved(index, {y, x}), y, x).noting_in(largest)));
        } else {
          put(y, x, detail::apply_on_device<Form>(Reach{}, f, in_tile(y, x).noting_in(largest)));
        }
      }
    }
    if constexpr (FURROW_CHECKED) largest.check();
  }
}

}  // namespace furrow::detail::inline FURROW_MODE
