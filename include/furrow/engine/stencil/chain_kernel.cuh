// Stencil fusion by overlapped tiling: one kernel for a chain of small windows, or for one window
// over a lazy map or a zip. It reads each leaf once, and evaluates the expression from the leaves
// upwards on a register_tile, so no intermediate image goes to memory.
//
// Each stage computes only the pixels within a margin of the tile's owned part: as far as the later
// stages read. Their inputs lie within the margin of the stage before, so no user function ever
// sees the undefined values outside it. A lane computes all of its columns or none, which lets the
// compiler share common subexpressions; each stencil therefore adds a whole lane to the margin.
#pragma once

#include <furrow/engine/stencil/register_tile.cuh>
#include <furrow/expr/writer.cuh>

namespace furrow::detail::tuning {
// The most registers for a patch with its halo at which three blocks fit an SM. Above it, two do.
inline constexpr int light_chain_registers = 60;
}  // namespace furrow::detail::tuning

namespace furrow::detail::inline FURROW_MODE {

struct margins {
  int rows = 0;
  int cols = 0;
};

// Calls visit(y, x) for each pixel of the patch that a stage with this margin computes.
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

// ---- leaf_patch() loads or computes a thread's patch of a leaf, to be read as patch(y, x).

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

// ---- patch_values() prepares a source or a stencil, whose at<Form>(y, x) then computes one value.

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

// leaf_patch in the tile's layer. A stencil is passed whole, and selects the layer in its leaves.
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

// A thread's patch of an image, with room for the halo: one patch_pixels for each member of a zip.
template <class Tile, class Reach, class Indices, class Pixels>
struct member_patches;

template <class Tile, class Reach, std::size_t... K, class... Pixels>
struct member_patches<Tile, Reach, std::index_sequence<K...>, tuple<Pixels...>> {
  tuple<patch_pixels<Pixels, Reach, Tile::patch_rows, Tile::patch_cols>...> each;

  template <class Source>
  __device__ __forceinline__ void fill(Tile& tile, Source const& from, margins margin) {
    auto const values = detail::patch_values(tile, from, margin);
    auto const set = [&](int y, int x) {
      (detail::item<K>(each).set(y, x, values.template member<K>(y, x)), ...);
    };
    // Only a stencil leaves undefined values, and only a user's function must not see them.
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
  __device__ __forceinline__ void exchange_halo_rows(Tile& tile, Image const& image) {
    (tile.exchange_halo_rows(detail::item<K>(each), image.mode.rows, outside_of<K>(image)), ...);
  }

  template <int Count, class Image>
  __device__ __forceinline__ void exchange_halo_cols(Tile const& tile, int first,
                                                     Image const& image) {
    (tile.template exchange_halo_cols<Count>(detail::item<K>(each), first, image.mode.cols,
                                             outside_of<K>(image)),
     ...);
  }

  template <std::size_t I, class Image>
  __device__ __forceinline__ static auto const& outside_of(Image const& image) {
    return detail::member_of<I, sizeof...(K)>(image.outside);
  }

  // Calls f on the windows around (y, x), which is the pixel at `index` in the image.
  template <class Form, class F>
  __device__ __forceinline__ typename Form::type apply(F const& f, index2 index, int y,
                                                       int x) const {
    return detail::invoke_on_device<Form>(f, Reach{}(detail::item<K>(each).around(index, y, x))...);
  }

  // The same in a volume. This must be an element of an array of patches, one for each layer.
  template <class Form, class Reach3, class F>
  __device__ __forceinline__ typename Form::type apply(Reach3 reach, F const& f, index3 index,
                                                       int y, int x) const {
    return detail::invoke_on_device<Form>(
        f, reach(detail::item<K>(each).around(index, size_of<member_patches>, y, x))...);
  }

  __device__ __forceinline__ void copy(int y, int x, member_patches const& from, int from_y,
                                       int from_x) {
    ((detail::item<K>(each).at(y, x) = detail::item<K>(from.each).at(from_y, from_x)), ...);
  }

  // The interface that write_results expects. The pixels already have the sink's types.
  template <class Form>
  __device__ __forceinline__ tuple<Pixels...> at(int y, int x) const {
    return detail::tuple_of(detail::item<K>(each)(y, x)...);
  }
  __device__ __forceinline__ void set(int y, int x, tuple<Pixels...> const& pixel) {
    (detail::item<K>(each).set(y, x, detail::item<K>(pixel)), ...);
  }
};

template <class Tile, class Reach, class Source, class Pixels = typename value_types<Source>::type>
using image_patch = member_patches<Tile, Reach, typename Pixels::indices, Pixels>;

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

// One stage of the chain: computes the stencil's input with a wider margin, and exchanges its halo.
template <class Tile, class T, class Source, class Reach, class F>
__device__ __forceinline__ auto patch_values(Tile& tile,
                                             lazy_stencil<T, Source, Reach, F> const& of,
                                             margins margin) {
  image_patch<Tile, Reach, Source> held;
  held.fill(tile, of.image.pixels,
            {margin.rows + Reach::row_radius,
             margin.cols + round_up(Reach::col_radius, Tile::patch_cols)});
  held.exchange_halo_rows(tile, of.image);
  held.template exchange_halo_cols<Tile::patch_rows + 2 * Reach::row_radius>(
      tile, -Reach::row_radius, of.image);
  return stencil_values<decltype(held), F>{held, of.f, tile.index(0, 0)};
}

// The whole block writes the tile's owned part to `sink`, at positions relative to `region`.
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
    // This lane owns only some of its columns. Unrolling would double the code, so a loop indexes a
    // copy in local memory, and the patch itself stays in registers. The block waits for this lane,
    // so a wide patch of small pixels does a whole column in each iteration.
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

// check_positions for every source of a chain.
template <class Of>
__device__ __forceinline__ bool check_all_positions([[maybe_unused]] Of const& of) {
  if constexpr (is_stencil<Of>) {
    return check_all_positions(of.input());
  } else if constexpr (requires { of.leaves; }) {
    return detail::check_positions(of) &&
           [&]<std::size_t... I>(std::index_sequence<I...> /*leaves*/) {
             return (check_all_positions(detail::item<I>(of.leaves)) && ...);
           }(typename Of::leaf_tuple::indices{});
  } else {
    return true;
  }
}

template <class Chain, int... StoredBytes>
constexpr chain_needs needs_with_sink(std::integer_sequence<int, StoredBytes...> /*sink*/) {
  chain_needs needs = needs_of<Chain>;
  needs.widest = max(needs.widest, StoredBytes...);
  return needs;
}

// `Chain` is a source with stencils among its leaves, or the last stencil itself.
template <int Rank, class Chain, class Sink>
struct chain_kernel {
  static constexpr chain_needs needs =
      detail::needs_with_sink<Chain>(typename Sink::stored_bytes{});
  static constexpr chain_plan plan = plan_chain(needs);
  static constexpr int blocks_per_sm = plan.registers <= tuning::light_chain_registers ? 3 : 2;

  Sink sink;
  chain_tiling<Rank> tiling;
  Chain chain;

  FURROW_HOST_DEVICE static constexpr chain_shape shape() {
    return make_chain_shape(plan.patch_rows, plan.patch_cols, needs.row_margin,
                            needs.col_stages * plan.patch_cols);
  }

  __device__ __forceinline__ void run(tile_grid const& grid) const {
    if (grid.tile().row >= grid.tiles.rows || !detail::check_all_positions(chain)) return;
    register_tile<plan.patch_rows, plan.patch_cols, plan.exchange_bytes> tile(shape(), tiling,
                                                                              grid.tile());
    auto const values = detail::patch_values(tile, chain, {});
    detail::write_results(tile, values, sink, tiling.region, grid.tile_number());
  }
};

// Whether every stencil in `of` computes its whole image, so that all have the same edges.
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

// Launches the kernel for `region` of `input`, which is the chain or what its last stencil reads.
// Returns false if the chain does not fit the registers, or if its tiles would overlap too much.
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
      double const most_overlap = break_even_overlap(body::needs, count_of(size_of_part(region)),
                                                     Sink::stored_bytes::size() != 0, few_pixels);
      if (detail::has_no_regions(input) &&
          overlap_is_within(each, input.given_shape(), region, most_overlap, few_pixels)) {
        chain_tiling<dimensions> const tiling(each, input.given_shape(), region);
        detail::enqueue_into_sink(call, ex, body{sink, tiling, chain}, tiling.tiles(),
                                  2 * body::plan.exchange_bytes);
        return true;
      }
    }
  }
  return false;
}

}  // namespace furrow::detail::inline FURROW_MODE
