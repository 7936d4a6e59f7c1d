// The stencil engine on the GPU: picks the fastest kernel that the reach and the shape allow.
//
//   a small window       patch_kernel; on a small or thin image, the walk
//   any other 2D reach   strip_kernel, if its tile fits shared memory
//   a small 3D window    brick_kernel
//   anything else        direct_stencil_kernel
#pragma once

#include <furrow/engine/stencil/brick_kernel.cuh>
#include <furrow/engine/stencil/patch_kernel.cuh>
#include <furrow/engine/stencil/strip_kernel.cuh>
#include <furrow/engine/walk_kernels.cuh>

namespace furrow::detail::tuning {
// An image is too thin for patches if it fills at most a third of a tile's rows, or half its
// columns.
inline constexpr int thin_rows_divisor = 3;
inline constexpr int thin_cols_divisor = 2;
// A thread for each pixel shares no work with its neighbours. So a filter of more taps than this
// takes patches on an image that is smaller in proportion. A user's function does not, since a
// costly one would take far longer in the few threads that then have work.
inline constexpr int small_filter_taps = 12;
}  // namespace furrow::detail::tuning

namespace furrow::detail::inline FURROW_MODE {

// A small window on a small or thin image, where tiles would leave most threads idle. This is a
// projection for the walk, from a position to its value: a thread loads its own window into
// registers, and neighbouring threads share those loads through L1.
template <class From>
struct window_at_position {
  using reach = decltype(From::reach);
  using pixel = typename From::pixel;

  From from;
  near_borders map{from.image.shape(), from.image.mode};
  through_layers<From::dimensions> rows{from.shape().rows};

  template <class Form>
  __device__ __forceinline__ typename Form::type on_device(index_t row, index_t col) const {
    layer_place const place = rows[row];
    index2 const centre = from.in_image(place.within, col);
    auto const& image = from.image_for(place.layer);
    held_pixels<pixel, reach> held;
    if (from.image.mode.rows == border::constant || from.image.mode.cols == border::constant) {
      load<true>(held, image.leaf(), static_cast<int>(centre.row), static_cast<int>(centre.col));
    } else {
      load<false>(held, image.leaf(), static_cast<int>(centre.row), static_cast<int>(centre.col));
    }
    return from.template on_device<Form>(held.around(centre));
  }

 private:
  template <bool HasConstant>
  __device__ __forceinline__ void load(held_pixels<pixel, reach>& held,
                                       plane<pixel const> const& pixels, int row, int col) const {
#pragma unroll
    for (int y = -reach::row_radius; y <= reach::row_radius; ++y) {
      int const r = y == 0 ? row : map.row(row + y);
#pragma unroll
      for (int x = -reach::col_radius; x <= reach::col_radius; ++x) {
        int const c = x == 0 ? col : map.col(col + x);
        // A tap outside the image loads a pixel of the centre's row or column, and discards it.
        // Behind a branch, each load would wait for the one before.
        held.set(y, x,
                 *detail::near_address(pixels, HasConstant && r < 0 ? row : r,
                                       HasConstant && c < 0 ? col : c));
        if (HasConstant && (r | c) < 0) held.set(y, x, from.image.outside);
      }
    }
  }
};

// The source of those values. As a type of its own, it keeps the kernel's name short.
template <int Rank, class T, class Reach, class F>
struct window_source
    : source<2, window_at_position<stencil_source<stored_source<Rank, T>, Reach, F>>, row_index,
             col_index> {};

// The fallback for any reach on any image or volume: f reads global memory itself, through the
// border. In a volume a thread takes a column of voxels, whose windows overlap in L1.
template <class From, class Sink>
struct direct_stencil_kernel {
  static constexpr bool is_deep = reach_rank<decltype(From::reach)> == 3;
  // In 2D, ptxas would otherwise spill around the calls that map the border.
  static constexpr int blocks_per_sm = is_deep ? any_occupancy : tuning::small_sm_blocks;
  static constexpr int layers = is_deep ? tuning::brick_layers : 1;
  static constexpr int rows = is_deep ? tuning::max_brick_rows : 1;

  Sink sink;
  From from;
  shape3 shape{layers_of(from.shape()), from.shape().rows, from.shape().cols};
  long_divisor cols{shape.cols};
  through_layers<From::dimensions> layer_rows{shape.rows};
  brick_tiling tiling{{layers, rows, 1}, shape};

  [[nodiscard]] shape2 tiles() const {
    return is_deep ? tiling.tiles() : shape2{1, ceil_div(count_of(shape), block_size)};
  }

  __device__ void run(tile_grid const& grid) const {
    if (grid.tile().row >= grid.tiles.rows) return;
    index3 const corner = first_position(grid.tile());
    writer<Sink> out(sink);
#pragma unroll 1
    for (int i = 0; i < layers * rows; ++i) {
      index3 const at{corner.layer + i / rows, corner.row + i % rows, corner.col};
      if (at.layer < shape.layers && at.row < shape.rows && at.col < shape.cols) {
        out.put(stacked(at, shape), value(at, typename From::source_type::leaf_tuple::indices{}));
      }
    }
    out.close(grid.tile_number());
  }

 private:
  using form = typename Sink::form;

  // In 2D the threads count the pixels row by row, so that none is idle however narrow the image
  // is.
  [[nodiscard]] __device__ index3 first_position(index2 tile) const {
    if constexpr (is_deep) {
      return tiling.corner(layers, rows, 1, tile, thread_id());
    } else {
      index_t const i = tile.col * block_size + thread_id();
      layer_place const place = layer_rows[cols.quotient(i)];
      return {place.layer, place.within, cols.remainder(i)};
    }
  }

  template <std::size_t... I>
  __device__ __forceinline__ auto value(index3 at, std::index_sequence<I...> /*planes*/) const {
    auto const& image = from.image_for(at.layer);
    auto const centre = from.centre(at);
    // A 2D reach that fits no tile does not pay for a second copy of f.
    if constexpr (is_deep || is_stepped<decltype(From::reach)>) {
      if (axis_span const inside = from.inside_cols(centre);
          centre.col >= inside.first && centre.col <= inside.last()) {
        return from.template on_device<form>(
            detail::around_inside(detail::item<I>(image.pixels.leaves), centre)...);
      }
    }

    return from.template on_device<form>(image.template around<I>(centre)...);
  }
};

// Whether a thread for each pixel beats patches. It does where most of their tiles would be empty.
template <class F, class Shape>
bool suits_pixels(Shape shape, patch_tiling const& plan, rect window) {
  index_t const least_rows = plan.rows / tuning::thin_rows_divisor + 1;
  index_t const least_cols = (plan.cols() >> plan.most_folds) / tuning::thin_cols_divisor + 1;
  index_t const taps = traits_of<F>.cost == 0 ? 0 : window.rows * window.cols;
  index_t const most = tuning::small_work_elements * tuning::small_filter_taps /
                       max<index_t>(taps, tuning::small_filter_taps);
  return is_small_work(stacked(shape), most) ||
         is_thin_work(stacked(shape), shape2(layers_of(shape) * least_rows, least_cols));
}

template <class Call, class Source, class Reach, class F, class Sink>
void run_stencil(Call const& call, gpu const& ex, stencil_source<Source, Reach, F> const& from,
                 Sink const& sink) {
  using from_type = stencil_source<Source, Reach, F>;
  using pixel = typename from_type::pixel;
  static_assert(has_patch_writer<Sink>, "furrow: see has_patch_writer in expr/writer.cuh");
  using stored_bytes = typename Sink::stored_bytes;
  if (count_of(from.shape()) == 0) return detail::finish_empty_sink(call, ex, sink);

  if constexpr (is_stepped<Reach>) {
    detail::enqueue_into_sink(call, ex, direct_stencil_kernel<from_type, Sink>{sink, from});
  } else if constexpr (reach_rank<Reach> == 3) {
    if constexpr (brick_plan<Reach, typename value_types<Source>::type, stored_bytes>.cols != 0) {
      using bricks = brick_kernel<Source, Reach, F, Sink>;
      if (bricks::applies(from.image))
        return detail::enqueue_into_sink(call, ex, bricks{sink, from});
    }
    detail::enqueue_into_sink(call, ex, direct_stencil_kernel<from_type, Sink>{sink, from});
  } else if constexpr (constexpr patch_tiling plan =
                           patch_plan<rank<Source>, pixel, Reach, F, stored_bytes>;
                       plan.patch_rows != 0) {
    // A larger window would not fit the registers of one thread.
    if constexpr (constexpr rect window = Reach{}.bounds();
                  window.rows * window.cols <= tuning::max_patch_taps) {
      if (detail::suits_pixels<F>(from.shape(), plan, window) &&
          is_near<Reach>(face(from.image.shape()), from.image.leaf().pitch)) {
        window_source<rank<Source>, pixel, Reach, F> const windows{
            {{stacked(from.shape())}, {}, {from}}};
        return detail::walk_elements<1>(call, ex, windows, sink);
      }
    }
    detail::enqueue_into_sink(call, ex,
                              patch_kernel<rank<Source>, pixel, Reach, F, Sink>{sink, from});
  } else if (!detail::try_strips(call, ex, from, sink)) {
    detail::enqueue_into_sink(call, ex, direct_stencil_kernel<from_type, Sink>{sink, from});
  }
}

}  // namespace furrow::detail::inline FURROW_MODE

template <class From>
inline constexpr bool furrow::detail::is_composite<furrow::detail::window_at_position<From>> = true;
