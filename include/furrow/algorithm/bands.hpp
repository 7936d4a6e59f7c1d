// for_each_band: processes an image in host memory in bands of rows, within a memory budget.
#pragma once

#include <furrow/engine/bands/pipeline.hpp>
#include <furrow/engine/call_scope.hpp>

namespace furrow {
namespace detail::inline FURROW_MODE {

// There are two kinds of input: this one is only a shape, and band_input is an image. describe()
// tells the pipeline what to copy, and band_of() makes the argument of the user's function.
struct no_band_input {
  shape2 shape;

  template <class Ex, class Output>
  void describe(band_pipeline<Ex>& /*pipeline*/, Output const& /*out*/) const {}

  template <class Out, class Space>
  [[nodiscard]] band<void, Out, Space> band_of(rect place, view2d<Out, Space> out,
                                               band_rows const& /*rows*/, void const* /*held*/,
                                               band_layout const& /*layout*/) const {
    return {place, out};
  }
};

template <class T>
struct band_input {
  shape2 shape;
  bordered_plane<T> image;

  template <class Ex, class Output>
  void describe(band_pipeline<Ex>& pipeline, Output const& out) const {
    // In place is safe only without a halo, whose rows an earlier band may have overwritten.
    detail::require_apart(pipeline.function, "in", image.pixels, "out", out,
                          pipeline.layout.halo == 0 ? sharing::same_elements : sharing::none);
    pipeline.in = {detail::as_bytes(image.leaf().data), image.leaf().pitch};
    pipeline.layout.in_row_bytes = shape.cols * size_of<T>;
    pipeline.layout.wraps = image.mode.rows == border::wrap;
  }

  template <class Out, class Space>
  [[nodiscard]] band<T, Out, Space> band_of(rect place, view2d<Out, Space> out,
                                            band_rows const& rows, void const* held,
                                            band_layout const& layout) const {
    view2d<T const, Space> const with_halo{unchecked_t{},
                                           static_cast<T const*>(held),
                                           {rows.held, shape.cols},
                                           shape.cols * size_of<T>};
    rect const inner{rows.first - rows.first_held, 0, rows.count, shape.cols};
    auto src = sampler<T, Space>(with_halo, image.mode, image.outside).region(inner);
    row_limit const edges{.halo = layout.halo,
                          .at_top = rows.first_held == 0,
                          .at_bottom = rows.first_held + rows.held == layout.rows,
                          .wraps = layout.wraps};
    // No stencil has run yet, so every row that the band holds is valid.
    detail::image_of(src).limit = limited_to(edges, 0, rows.held - 1, rows.held, image.mode.rows);
    return {place, out, with_halo.sub(inner), src, with_halo, inner};
  }
};

inline no_band_input band_input_of(char const* function, shape2 shape) {
  require_shape(function, shape);
  return {shape};
}

template <class T, class Space>
band_input<T> band_input_of(char const* function, sampler<T, Space> const& src) {
  static_assert(
      sampled_image<T>::dimensions == 2,
      "furrow::for_each_band: 'in' must be 2D; give it each layer() of a 3D view in turn");
  static_assert(
      is_one_plane<sampled_source_t<T>>,
      "furrow::for_each_band: 'in' must be one image in memory; make lazy views of each band");
  static_assert(std::is_same_v<Space, host>, "furrow::for_each_band: 'in' must be in host memory");
  auto const& image = detail::image_of(src);
  if (src.shape() != image.shape()) {
    refuse(function, "'in' is a region of ", src.shape(), " pixels, but must be a whole image");
  }
  return {image.shape(), image};
}

template <class In>
auto band_input_of(char const* function, In const& in) {
  return detail::band_input_of(function, sampler(in, border::clamp));
}

template <class Out, class Ex, class Input, class F>
void process_bands(Ex const& ex, band_pipeline<Ex>& pipeline, Input const& input, index_t out_cols,
                   band_options const& options, F& f) {
  if (options.halo < 0 || options.halo > INT32_MAX) {
    refuse(pipeline.function, "'halo' is ", options.halo, ", but must lie in 0..", INT32_MAX);
  }
  if (options.budget < 0) {
    refuse(pipeline.function, "'budget' is ", options.budget, ", but cannot be negative");
  }
  if (input.shape.rows == 0 || out_cols == 0) return;

  pipeline.layout.rows = input.shape.rows;
  pipeline.layout.out_row_bytes = require_bytes(pipeline.function, out_cols, size_of<Out>);
  pipeline.compute = [&](Ex const& on, band_rows const& rows, void const* in, void* out) {
    view2d<Out, typename Ex::space> const to{unchecked_t{},
                                             static_cast<Out*>(out),
                                             {rows.count, out_cols},
                                             pipeline.layout.out_row_bytes};
    auto const part =
        input.band_of({rows.first, 0, rows.count, out_cols}, to, rows, in, pipeline.layout);
    constexpr bool takes_band = requires { f(on, part); };
    static_assert(takes_band,
                  "furrow::for_each_band: the function will be called as f(executor, "
                  "fw::band<In, Out, Space> const& band), but cannot take those");
    if constexpr (takes_band) f(on, part);
  };
  detail::run_bands(ex, pipeline, options);
}

}  // namespace detail::inline FURROW_MODE

inline namespace FURROW_MODE {

/// Computes `out` a band of rows at a time, as f(executor, band<In, Out, Space>), and waits.
///
/// `in` is in host memory: a 2D view or array, whose border is `clamp`, or a sampler of one. For a
/// job without input it is a shape2. `out` is a 2D host view or array with as many rows. They may
/// be the same memory if there is no halo.
///
/// `f` is called on this thread, for each band in order. It enqueues its work on the executor that
/// it gets, which is valid during that call. On a GPU, arrays made on it count against the budget.
/// An exception ends the job and reaches the caller, with `out` partly written.
template <executor Ex, class In = shape2, class Out, class F>
void for_each_band(Ex ex, In const& in, Out&& out, band_options const& options, F f) {
  detail::call_scope<> const call("for_each_band", ex, in, out, f);
  using out_view = detail::view_t<Out>;
  static_assert(detail::plain_view<out_view> && detail::rank<out_view> == 2 &&
                    std::is_same_v<typename out_view::space, host>,
                "furrow::for_each_band: 'out' must be a 2D view or array in host memory");
  auto const input = detail::band_input_of(call.name, in);
  auto const to = detail::writable_source(std::forward<Out>(out));
  if (to.shape().rows != input.shape.rows) {
    detail::refuse(call.name, "'out' has ", to.shape().rows, " rows but 'in' has ",
                   input.shape.rows);
  }
  auto const pixels = detail::item<0>(to.leaves);
  detail::band_pipeline<Ex> pipeline{call.name, {0, 0, 0, options.halo, false},
                                     {},        {detail::as_bytes(pixels.data), pixels.pitch},
                                     {},        {}};
  input.describe(pipeline, to);
  detail::process_bands<typename out_view::value_type>(ex, pipeline, input, to.shape().cols,
                                                       options, f);
}

/// The same for an output of `in`'s shape that is never stored whole. Each band of it is passed, in
/// order, to receive(view2d<Out const, host> rows, rect place), and is valid during that call.
template <class Out, executor Ex, class In = shape2, class Receive, class F>
void for_each_band(Ex ex, In const& in, Receive receive, band_options const& options, F f) {
  detail::call_scope<> const call("for_each_band", ex, in, receive, f);
  auto const input = detail::band_input_of(call.name, in);
  index_t const cols = input.shape.cols;
  detail::band_pipeline<Ex> pipeline{call.name, {0, 0, 0, options.halo, false}, {}, {}, {}, {}};
  input.describe(pipeline, detail::plain_source<2>{});
  constexpr bool takes_rows = std::is_invocable_v<Receive&, view2d<Out const, host>, rect>;
  static_assert(takes_rows,
                "furrow::for_each_band: 'receive' will be called as receive(fw::view2d<Out const, "
                "fw::host> rows, fw::rect place), but cannot take those");
  if constexpr (takes_rows) {
    pipeline.receive = [&](detail::band_rows const& rows, void const* out) {
      receive(view2d<Out const, host>{static_cast<Out const*>(out), {rows.count, cols}},
              rect{rows.first, 0, rows.count, cols});
    };
  }
  detail::process_bands<Out>(ex, pipeline, input, cols, options, f);
}

}  // namespace FURROW_MODE
}  // namespace furrow
