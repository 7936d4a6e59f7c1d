// Evaluates a chain on a register_tile, from its leaves upwards.
//
// Each step computes only what lies within a margin of the tile's own part: as much as the steps
// after it reach. All that such a pixel depends on lies within the margin before, so no function is
// ever given the filler outside it. A lane computes all of its columns or none, which lets the
// compiler share their common terms; so each stencil adds a whole lane to the margin.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <furrow/engine/stencil/chain_plan.hpp>
#include <furrow/engine/stencil/register_tile.cuh>
#include <furrow/expr/stencil_source.hpp>
#include <furrow/expr/writer.cuh>
#include <utility>

namespace furrow::detail::tuning {
// The registers that a thread's patch takes. Three blocks then hide each other's loads, if the
// patch with its surroundings stays within `light_chain_registers`, and otherwise two. Small pixels
// are bound by instructions rather than loads, and gain more from a higher patch.
inline constexpr int light_chain_registers = 60;
// In a batch nearly all of those lie at an edge, and take longer.
inline constexpr index_t small_batch_chain_pixels = 1 << 19;
}  // namespace furrow::detail::tuning

namespace furrow::detail::inline FURROW_MODE {

struct margins {
  int rows = 0;
  int cols = 0;
};

// Calls visit(y, x) for each pixel of the patch that a step with this margin computes.
template <class Tile, class Visit>
__device__ __forceinline__ void for_each_needed(Tile const& tile, margins margin, Visit visit) {
  bool const lane_is_needed = tile.cols.needs_any(margin.cols);
#pragma unroll
  for (int y = 0; y < Tile::patch_rows; ++y) {
    if (lane_is_needed && tile.rows.needs(y, margin.rows)) {
#pragma unroll
      for (int x = 0; x < Tile::patch_cols; ++x) visit(y, x);
    }
  }
}

// ---- A leaf's patch gives its value at (y, x).

template <class T, int Rows, int Cols>
struct loaded_patch {
  packet<T, Cols> rows[Rows];

  __device__ __forceinline__ T operator()(int y, int x) const {
    return detail::unpacked(rows[y], x);
  }
};

template <class Tile, class T>
__device__ __forceinline__ auto leaf_patch(Tile& tile, plane<T const> const& of, margins /*all*/) {
  loaded_patch<T, Tile::patch_rows, Tile::patch_cols> patch;
  T const* const first = of.address(tile.rows.first, tile.cols.first);
  if (constexpr int width = packet<T, Tile::patch_cols>::width;
      misalignment(first, width) == 0 && of.pitch % width == 0) [[likely]] {
#pragma unroll
    for (int y = 0; y < Tile::patch_rows; ++y) {
      patch.rows[y].load_aligned(detail::advance_bytes(first, y * of.pitch));
    }
  } else {
#pragma unroll
    for (int y = 0; y < Tile::patch_rows; ++y) {
      patch.rows[y].load_unaligned(detail::advance_bytes(first, y * of.pitch));
    }
  }
  return patch;
}

template <class Index>
struct index_patch {
  Index of;
  index2 first;

  __device__ __forceinline__ index_t operator()(int y, int x) const {
    return of(first.row + y, first.col + x);
  }
};

template <class Tile, index_leaf Index>
__device__ __forceinline__ auto leaf_patch(Tile& tile, Index of, margins /*all*/) {
  return index_patch<Index>{of, tile.index(0, 0)};
}

template <class Tile, class T, class Source, class Reach, class F>
__device__ __forceinline__ auto leaf_patch(Tile& tile, lazy_stencil<T, Source, Reach, F> const& of,
                                           margins margin) {
  auto const values = patch_values(tile, of, margin);
  patch_pixels<T, fixed_reach<0, 0>, Tile::patch_rows, Tile::patch_cols> patch{};
  detail::for_each_needed(tile, margin, [&](int y, int x) {
    patch.set(y, x, values.template at<as_element<T>>(y, x));
  });
  return patch;
}

// ---- The values of a source or a stencil are computed on demand, by at<Form>(y, x).

template <class Source, class Indices, class... Patches>
struct source_values;

template <class Source, std::size_t... I, class... Patches>
struct source_values<Source, std::index_sequence<I...>, Patches...> {
  Source const& from;
  tuple<Patches...> leaves;

  template <class Form>
  __device__ __forceinline__ typename Form::type at(int y, int x) const {
    return detail::invoke_on_device<Form>(from.project, detail::item<I>(leaves)(y, x)...);
  }

  template <std::size_t K>
  __device__ __forceinline__ auto member(int y, int x) const {
    if constexpr (is_plain<Source>) {
      return detail::item<K>(leaves)(y, x);
    } else {
      return detail::member_on_device<K>(from.project.each,
                                         detail::tuple_of(detail::item<I>(leaves)(y, x)...));
    }
  }
};

// A stencil finds the tile's layer in its own leaves.
template <class Source, class Tile, class Leaf>
__device__ __forceinline__ auto patch_in_layer(Tile& tile, Leaf const& of, margins margin) {
  constexpr int dimensions = Source::has_layers && !is_stencil<Leaf> ? 3 : 2;
  return leaf_patch(tile, detail::in_layer<dimensions>(of, tile.layer), margin);
}

template <class Tile, class Source, std::size_t... I>
__device__ __forceinline__ auto patch_values(Tile& tile, Source const& from, margins margin,
                                             std::index_sequence<I...> /*leaves*/) {
  return source_values<Source, std::index_sequence<I...>,
                       decltype(detail::patch_in_layer<Source>(tile, detail::item<I>(from.leaves),
                                                               margin))...>{
      from, {{{detail::patch_in_layer<Source>(tile, detail::item<I>(from.leaves), margin)}...}}};
}

template <class Tile, int Rank, class F, class... Ts>
__device__ __forceinline__ auto patch_values(Tile& tile, source<Rank, F, Ts...> const& from,
                                             margins margin) {
  return detail::patch_values(tile, from, margin, std::index_sequence_for<Ts...>{});
}

template <class Projection>
inline constexpr bool computes_members = false;
template <class... Members>
inline constexpr bool computes_members<members<Members...>> = (is_composite<Members> || ...);

// The members of an image's pixels, each with room for what surrounds it.
template <class Tile, class Reach, class Indices, class Pixels>
struct held_members;

template <class Tile, class Reach, std::size_t... K, class... Pixels>
struct held_members<Tile, Reach, std::index_sequence<K...>, tuple<Pixels...>> {
  tuple<patch_pixels<Pixels, Reach, Tile::patch_rows, Tile::patch_cols>...> each;

  template <class Source>
  __device__ __forceinline__ void fill(Tile& tile, Source const& from, margins margin) {
    auto const values = detail::patch_values(tile, from, margin);
    auto const set = [&](int y, int x) {
      (detail::item<K>(each).set(y, x, values.template member<K>(y, x)), ...);
    };
    // Only a stencil leaves filler, and only a function minds it.
    if constexpr (Source::has_stencils && computes_members<decltype(from.project)>) {
      each = {};
      detail::for_each_needed(tile, margin, set);
    } else {
#pragma unroll
      for (int i = 0; i < Tile::patch_rows * Tile::patch_cols; ++i) {
        set(i / Tile::patch_cols, i % Tile::patch_cols);
      }
    }
  }

  template <class Image>
  __device__ __forceinline__ void heighten(Tile& tile, Image const& image) {
    (tile.heighten(detail::item<K>(each), image.mode.rows, outside_of<K>(image)), ...);
  }

  template <int Count, class Image>
  __device__ __forceinline__ void widen(Tile const& tile, int first, Image const& image) {
    (tile.template widen<Count>(detail::item<K>(each), first, image.mode.cols,
                                outside_of<K>(image)),
     ...);
  }

  template <std::size_t I, class Image>
  __device__ __forceinline__ static auto const& outside_of(Image const& image) {
    return detail::member_of<I, sizeof...(K)>(image.outside);
  }

  template <class Form, class F>
  __device__ __forceinline__ typename Form::type apply(F const& f, index2 index, int y,
                                                       int x) const {
    return detail::invoke_on_device<Form>(f, Reach{}(detail::item<K>(each).around(index, y, x))...);
  }

  __device__ __forceinline__ void copy(int y, int x, held_members const& from, int from_y,
                                       int from_x) {
    ((detail::item<K>(each).at(y, x) = detail::item<K>(from.each).at(from_y, from_x)), ...);
  }
  // As values for planes of these types.
  template <class Form>
  __device__ __forceinline__ tuple<Pixels...> at(int y, int x) const {
    return detail::tuple_of(detail::item<K>(each)(y, x)...);
  }
  __device__ __forceinline__ void set(int y, int x, tuple<Pixels...> const& pixel) {
    (detail::item<K>(each).set(y, x, detail::item<K>(pixel)), ...);
  }
};

template <class Tile, class Reach, class Source, class Pixels = typename value_types<Source>::type>
using held_image = held_members<Tile, Reach, typename Pixels::indices, Pixels>;

template <class Held, class F>
struct stencil_values {
  Held held;
  F const& f;
  index2 first;

  template <class Form>
  __device__ __forceinline__ typename Form::type at(int y, int x) const {
    return held.template apply<Form>(f, {first.row + y, first.col + x}, y, x);
  }
};

template <class Tile, class T, class Source, class Reach, class F>
__device__ __forceinline__ auto patch_values(Tile& tile,
                                             lazy_stencil<T, Source, Reach, F> const& of,
                                             margins margin) {
  held_image<Tile, Reach, Source> held;
  held.fill(tile, of.image.pixels,
            {margin.rows + Reach::row_radius,
             margin.cols + round_up(Reach::col_radius, Tile::patch_cols)});
  held.heighten(tile, of.image);
  held.template widen<Tile::patch_rows + 2 * Reach::row_radius>(tile, -Reach::row_radius, of.image);
  return stencil_values<decltype(held), F>{held, of.f, tile.index(0, 0)};
}

// Hands the values of the tile's own part to a sink, whose positions are those in `region` of the
// image. Called by the whole block.
template <class Tile, class Values, class Sink, class Part>
__device__ __forceinline__ void write_results(Tile const& tile, Values const& values,
                                              Sink const& sink, Part region, index_t tile_number) {
  constexpr int dimensions = shape_rank<decltype(size_of_part(region))>;
  using layer_writer = writer<layer_t<dimensions, Sink>>;
  using form = typename Sink::form;
  constexpr int cols = Tile::patch_cols;
  auto const position = [&](int y, int x) {
    return index2{tile.rows.first - region.row + y, tile.cols.first - region.col + x};
  };

  auto const& to = detail::in_layer<dimensions>(sink, tile.layer - first_layer(region));
  layer_writer out(to);
  if (tile.cols.owns_all()) {
#pragma unroll
    for (int y = 0; y < Tile::patch_rows; ++y) {
      if (!tile.rows.needs(y)) continue;
      typename layer_writer::template values<cols> row[1];
#pragma unroll
      for (int x = 0; x < cols; ++x) {
        out.template collect<cols>(row[0], x, values.template at<form>(y, x));
      }
      out.template put_patch<cols>(position(y, 0), row);
    }
  } else if (tile.cols.needs_any()) [[unlikely]] {
    // A lane at the end of the tile's own part. Unrolled, this would be as much code again; so it
    // reads a copy, and leaves the patch itself in registers. The block waits for it, so a patch of
    // many small pixels goes a column at a time.
    constexpr int rows_each = cols == tuning::max_patch_side ? Tile::patch_rows : 1;
    Values const copy = values;
#pragma unroll 1
    for (int i = 0; i < Tile::patch_rows / rows_each * cols; ++i) {
      int const x = i % cols;
#pragma unroll
      for (int j = 0; j < rows_each; ++j) {
        int const y = rows_each == 1 ? i / cols : j;
        if (tile.rows.needs(y) && tile.cols.needs(x)) {
          out.put(position(y, x), copy.template at<form>(y, x));
        }
      }
    }
  }
  out.close(tile_number);
}

// A thread's patch in Count layers that follow each other, each with room for what surrounds it.
template <class Patch, class Reach, class Source, int Count>
struct held_layers {
  using layer = held_image<Patch, typename Reach::in_a_layer, Source>;

  layer at[Count];

  // f of the windows around (y, x) of at[z]. That voxel is `index` in the volume.
  template <class Form, class F>
  __device__ __forceinline__ typename Form::type apply(F const& f, index3 index, int z, int y,
                                                       int x) const {
    return apply_to<Form>(f, index, z, y, x, typename value_types<Source>::type::indices{});
  }

 private:
  template <class Form, class F, std::size_t... K>
  __device__ __forceinline__ typename Form::type apply_to(
      F const& f, index3 index, int z, int y, int x, std::index_sequence<K...> /*members*/) const {
    return detail::invoke_on_device<Form>(
        f, Reach{}(detail::item<K>(at[z].each).around(index, size_of<layer>, y, x))...);
  }
};

// The kernel for a chain of small windows, or for one over a lazy map or a zip. It reads each leaf
// once, and nothing between them and the sink leaves the registers.

template <class Leaf>
__device__ __forceinline__ bool all_indices_fit([[maybe_unused]] Leaf const& leaf) {
  if constexpr (is_stencil<Leaf>) {
    return all_indices_fit(leaf.input());
  } else {
    return true;
  }
}

template <int Rank, class F, class... Ts>
__device__ __forceinline__ bool all_indices_fit(source<Rank, F, Ts...> const& from) {
  return detail::indices_fit(from) && [&]<std::size_t... I>(std::index_sequence<I...> /*leaves*/) {
    return (all_indices_fit(detail::item<I>(from.leaves)) && ...);
  }(std::index_sequence_for<Ts...>{});
}

template <class Chain, int... StoredBytes>
constexpr chain_needs needs_with(std::integer_sequence<int, StoredBytes...> /*sink*/) {
  chain_needs needs = needs_of<Chain>;
  needs.widest = max(needs.widest, StoredBytes...);
  return needs;
}

// `Chain` is a source with stencils among its leaves, or the last stencil itself.
template <int Rank, class Chain, class Sink>
struct chain_kernel {
  static constexpr chain_needs needs = detail::needs_with<Chain>(typename Sink::stored_bytes{});
  static constexpr chain_plan plan = plan_chain(needs);
  static constexpr int blocks_per_sm = plan.registers <= tuning::light_chain_registers ? 3 : 2;

  Sink sink;
  chain_grid<Rank> tiling;
  Chain chain;

  FURROW_HOST_DEVICE static constexpr chain_shape shape() {
    return shape_chain(plan.patch_rows, plan.patch_cols, needs.row_margin,
                       needs.col_stages * plan.patch_cols);
  }

  __device__ __forceinline__ void run(tile_grid const& grid) const {
    if (grid.tile().row >= grid.tiles.rows || !detail::all_indices_fit(chain)) return;
    register_tile<plan.patch_rows, plan.patch_cols, plan.exchange_bytes> tile(shape(), tiling,
                                                                              grid.tile());
    detail::write_results(tile, detail::patch_values(tile, chain, {}), sink, tiling.region,
                          grid.tile_number());
  }
};

// Whether each stencil below `of` computes its whole image, so that all have the same edges.
template <class Of>
bool has_no_regions([[maybe_unused]] Of const& of) {
  if constexpr (is_stencil<Of>) {
    return of.image.is_whole() && has_no_regions(of.input());
  } else if constexpr (requires { of.leaves; }) {
    return detail::unpack(of.leaves,
                          [](auto const&... each) { return (has_no_regions(each) && ...); });
  } else {
    return true;
  }
}

// Queues the kernel for `region` of `input`, which is the chain or what its last stencil reads,
// unless the chain does not fit or the image would leave its tiles mostly empty.
template <class Call, class Chain, class Input, class Part, class Sink>
bool try_chain(Call const& call, gpu const& ex, Chain const& chain, Input const& input, Part region,
               Sink const& sink) {
  constexpr int dimensions = Input::has_layers ? 3 : 2;
  using body = chain_kernel<dimensions, Chain, Sink>;
  if constexpr (body::plan.patch_rows != 0) {
    constexpr chain_shape each = body::shape();
    if constexpr (each.rows.owned() > 0 && each.cols.owned() > 0 &&
                  each.rows.size() * each.cols.size() <=
                      tuning::max_chain_overlap * each.rows.owned() * each.cols.owned()) {
      constexpr index_t few_pixels =
          dimensions == 3 ? tuning::small_batch_chain_pixels : tuning::small_chain_pixels;
      double const most_overlap = paying_overlap(body::needs, count_of(size_of_part(region)),
                                                 Sink::stored_bytes::size() != 0, few_pixels);
      if (detail::has_no_regions(input) &&
          fills_tiles(each, input.given_shape(), region, most_overlap, few_pixels)) {
        chain_grid<dimensions> const tiling(each, input.given_shape(), region);
        detail::enqueue_into_sink(call, ex, body{sink, tiling, chain}, tiling.tiles(),
                                  2 * body::plan.exchange_bytes);
        return true;
      }
    }
  }
  return false;
}

}  // namespace furrow::detail::inline FURROW_MODE
