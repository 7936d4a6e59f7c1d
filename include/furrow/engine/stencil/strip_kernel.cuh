// The stencil kernel for patterns and large windows, which are too large for patches. A block
// stages a tile and its halo in shared memory, and each lane computes one column of it. Adjacent
// lanes then read adjacent pixels, so their reads are free of bank conflicts at any offset.
//
// Shared memory gives a warp one read in the time of four multiply-adds. So a thread computes a few
// windows that lie below each other at once, and the compiler shares their reads.
#pragma once

#include <furrow/block/shared_tile.cuh>
#include <furrow/engine/stencil/geometry.hpp>
#include <furrow/expr/stencil_source.hpp>
#include <furrow/expr/writer.cuh>

namespace furrow::detail::inline FURROW_MODE {

struct strip_memory;  // the tag of its dynamic shared memory

template <int Rank, class T, class Reach, class F, class Sink>
struct strip_kernel {
  static constexpr int blocks_per_sm = any_occupancy;

  Sink sink;
  strip_tiling plan;
  stencil_source<stored_source<Rank, T>, Reach, F> from;
  through_layers<Rank> tile_rows{plan.tiles.rows};  // finds the layer of a row of tiles

  __device__ __forceinline__ void run(tile_grid const& grid) const {
    row_threads const self(plan.lane_bits);
    layer_place const place = tile_rows[grid.tile().row];
    index2 const corner{place.within * plan.rows, grid.tile().col * self.lanes};
    if (is_past(from.shape(), place.layer, corner.row)) return;
    auto const rows = static_cast<int>(min<index_t>(from.shape().rows - corner.row, plan.rows));
    auto const cols = static_cast<int>(min<index_t>(from.shape().cols - corner.col, self.lanes));

    shared_tile<T> const tile{dynamic_shared<T, strip_memory>(), plan.row_packets};
    T const* const reached =
        tile.load_around(detail::in_layer<Rank>(from.image, place.layer),
                         from.in_image(corner.row, corner.col), rows, cols, from.reach.bounds());
    auto const& to = detail::in_layer<Rank>(sink, place.layer);
    layer_writer out(to);
    if (self.lane < cols) compute_column(self, reached, tile.pitch(), corner, rows, out);
    out.close(grid.tile_number());
  }

 private:
  using layer_writer = writer<layer_t<Rank, Sink>>;

  static constexpr int group = [] {
    if constexpr (requires { Reach::row_radius; }) {
      constexpr int taps = (2 * Reach::row_radius + 1) * (2 * Reach::col_radius + 1);
      constexpr int most = clamp(tuning::max_group_taps / taps, 1, tuning::strip_group);
      return Reach::row_radius == 0 ? 1 : static_cast<int>(std::bit_floor(unsigned{most}));
    } else {
      return 1;
    }
  }();

  // Computes this thread's rows of its column. `reached` is the first pixel of the tile's halo.
  __device__ __forceinline__ void compute_column(row_threads const& self, T const* reached,
                                                 int pitch, index2 corner, int rows,
                                                 layer_writer& out) const {
    rect const bounds = from.reach.bounds();
    index_t const col = corner.col + self.lane;
    auto const around = [&](int row) {
      int const offset =
          (row - static_cast<int>(bounds.row)) * pitch + self.lane - static_cast<int>(bounds.col);
      return neighbours<T>(from.in_image(corner.row + row, col), reached + offset,
                           {pitch * size_of<T>, size_of<T>});
    };

    auto const value = [&](neighbours<T> const& at) {
      return from.template on_device<typename Sink::form>(at);
    };

    int const threads_per_column = block_size >> plan.lane_bits;
    int const grouped_rows = group == 1 ? 0 : rows / group * group;
#pragma unroll 1
    for (int row = self.index * group; row < grouped_rows; row += threads_per_column * group) {
      // All are computed before any is stored, which might alias what the function reads.
      auto const values = [&]<int... Y>(std::integer_sequence<int, Y...> /*rows*/) {
        return detail::tuple_of(value(around(row).below(Y))...);
      }(std::make_integer_sequence<int, group>{});
      detail::with_items(values, [&, y = row](auto const&... each) mutable {
        (out.put({corner.row + y++, col}, each), ...);
      });
    }
#pragma unroll 1
    for (int row = grouped_rows + self.index; row < rows; row += threads_per_column) {
      out.put({corner.row + row, col}, value(around(row)));
    }
  }
};

// Launches the kernel, or returns false if the window or the pixels are too large for a tile.
template <class Call, class Source, class Reach, class F, class Sink>
bool try_strips(Call const& call, gpu const& ex, stencil_source<Source, Reach, F> const& from,
                Sink const& sink) {
  using pixel = typename bordered<Source>::pixel;
  if constexpr (size_of<pixel> <= tuning::max_packet_bytes) {
    constexpr int length = tile_packet_length<pixel>;
    index_t const layers = layers_of(from.shape());
    auto const plan =
        plan_strips(face(from.shape()), from.reach.bounds(), size_of<pixel>, length, layers);
    if (!plan) return false;
    int const pitch = plan->row_packets * length * size_of<pixel>;
    using body = strip_kernel<rank<Source>, pixel, decltype(from.reach.in_tile(pitch)), F, Sink>;
    detail::enqueue_into_sink(call, ex,
                              body{sink, *plan, {from.image, from.reach.in_tile(pitch), from.f}},
                              tiles_of_layers(layers, plan->tiles), plan->shared_bytes);
    return true;
  } else {
    return false;
  }
}

}  // namespace furrow::detail::inline FURROW_MODE
