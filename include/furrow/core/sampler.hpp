// fw::sampler: an image with a border and interpolation. expr/sampler.hpp has the host's side.
#pragma once

#include <furrow/core/bordered.hpp>
#include <furrow/core/convert.hpp>
#include <furrow/core/interpolation.hpp>

#ifdef __CUDACC__
// Never defined, like the function in checks.hpp.
extern "C" __device__ void furrow_error_a_kernel_can_make_a_sampler_only_of_a_plain_view();
#endif

namespace furrow {

template <class T, class Space = device>
class sampler;

namespace detail {

template <class T, class Space>
class stepped_sampler;

// The T of the sampler<T> for a View: the element type of a plain 2D view, or else its source.
template <class View>
struct sampled;

template <plain_view View>
struct sampled<View>
    : std::conditional<rank<View> == 3, stored_source<3, typename View::value_type>,
                       typename View::value_type> {};

// The inverse: the source that a sampler<T> reads.
template <class T>
struct sampled_source : std::type_identity<plain_source<2, T const>> {};

template <int Rank, class F, class... Ts>
struct sampled_source<source<Rank, F, Ts...>> : std::type_identity<source<Rank, F, Ts...>> {};

template <class T>
using sampled_source_t = typename sampled_source<T>::type;
template <class T>
using sampled_image = bordered<sampled_source_t<T>>;

template <class T>
struct sampler_parts {
  marked_owners<sampled_source_t<T>::planes_read> arrays;
  // Aligned, so that a kernel reads it with vectorized loads.
  alignas(vector_bytes) alignas(sampled_image<T>) sampled_image<T> image;
  // For window_at. As a part of a kernel's argument, they take none of its registers.
  near_borders map{image.shape(), image.mode};
};

template <class Image>
FURROW_HOST_DEVICE constexpr auto refuse_plain_image() {
  static_assert(
      sizeof(Image) == 0,
      "furrow: 'src' must be a sampler, which says what lies beyond the image's edges; write "
      "fw::sampler(image, fw::border::clamp)");
}

// expr/sampler.hpp defines these three.
template <class T, class Space, class Image, class Value>
FURROW_HOST sampler_parts<T> make_sampler(Image&& image, borders mode, Value const& constant);
template <class Part, class Shape>
FURROW_HOST void require_region(Part part, Shape shape);
template <class Space, class Source>
FURROW_ACCESSOR typename bordered<Source>::pixel computed_pixel(Source const& pixels, index2 at);

#ifdef __CUDACC__
// nvcc's device pass also instantiates the constructors that only host code calls. So this compiles
// for any Image, and refuses one by a call that fails to link.
template <class T, class Space, class Image, class Value>
__device__ __forceinline__ sampler_parts<T> make_sampler_in_kernel(Image const& view, borders mode,
                                                                   Value const& constant) {
  using pixel = typename sampled_image<T>::pixel;
  constexpr int dimensions = sampled_image<T>::dimensions;
  using view_type =
      std::conditional_t<dimensions == 3, view3d<pixel const, Space>, view2d<pixel const, Space>>;
  if constexpr (plain_view<Image> && std::is_convertible_v<Image, view_type> &&
                is_one_plane<sampled_source_t<T>> &&
                (std::is_same_v<Value, pixel> || (is_number<Value> && is_number<pixel>))) {
    if (max(mode.layers, mode.rows, mode.cols) > border::mirror) {
      detail::stop("furrow::sampler: 'mode' is no fw::border\n");
    }
    item_t<0, typename sampled_source_t<T>::leaf_tuple> leaf{};
    leaf.data = view.data();
    leaf.pitch = view.pitch().count();
    // stack::rows stays unset: only a host's call reads it, and a kernel cannot compute one.
    if constexpr (dimensions == 3) leaf.layer_pitch = view.layer_pitch().count();
    return {{},
            {{extent_of(view.shape()), detail::tuple_of(leaf), {}},
             all_of(view.shape()),
             mode,
             detail::argument_as<pixel>(constant)}};
  } else {
    furrow_error_a_kernel_can_make_a_sampler_only_of_a_plain_view();
    __builtin_unreachable();
  }
}

#endif

// Reads the pixel at a position that the border has mapped, in host or device code.
template <class Space, class Source, class Position>
FURROW_ACCESSOR typename bordered<Source>::pixel mapped_pixel(bordered<Source> const& image,
                                                              Position at) {
  static_assert(!Source::has_stages && value_types<Source>::type::size == 1,
                "furrow::sampler: that of a zip or a lazy stencil is read by stencils only; for "
                "single pixels, sample each array, or fw::copy the lazy view to one");
  if constexpr (is_plain<Source>) {
#ifdef __CUDA_ARCH__
    // Both come before the branch, which then becomes a predicated load.
    auto const outside = image.outside;
    auto const* const address = detail::address_in(image.leaf(), at);
    if (!is_pixel(at)) return outside;
    return detail::read(*address);
#else
    if (!is_pixel(at)) return image.outside;
    return detail::read(*detail::address_in(image.leaf(), at));
#endif
  } else {
    if (!is_pixel(at)) return image.outside;
    return detail::computed_pixel<Space>(image.pixels, stacked(at, image.shape()));
  }
}

template <class T, class Space>
FURROW_HOST_DEVICE sampled_image<T> const& image_of(sampler<T, Space> const& src) {
  return src.parts_.image;
}

template <class T, class Space>
FURROW_HOST_DEVICE sampled_image<T>& image_of(sampler<T, Space>& src) {
  return src.parts_.image;
}

template <class T, class Space>
FURROW_HOST_DEVICE near_borders const& near_borders_of(sampler<T, Space> const& src) {
  return src.parts_.map;
}

}  // namespace detail

/// An image that has a value at every position, however far outside. It is small, and is passed by
/// value, also to kernels.
///
/// The image is a 2D view or array, whose memory must outlive the sampler. It may also be a 3D one,
/// a lazy view or a zip, and then `T` is best deduced. The border starts at a sub-view's edge, so
/// its parent's pixels are never read. An empty image has the border's constant everywhere.
template <class T, class Space>
class sampler {
  using source_type = detail::sampled_source_t<T>;
  static constexpr int dimensions = detail::sampled_image<T>::dimensions;

 public:
  using value_type = typename detail::sampled_image<T>::pixel;
  using space = Space;

  /// `constant` is the value of border::constant, and for a zip has a member for each view. Throws
  /// invalid_argument if a pixel cannot hold it. A kernel can make a sampler of a plain view.
  template <class Image, class Value = value_type>
  FURROW_ACCESSOR sampler(Image&& image, borders mode, Value const& constant)
#ifdef __CUDA_ARCH__
      : parts_(detail::make_sampler_in_kernel<T, Space>(image, mode, constant)) {
#else
      : parts_(detail::make_sampler<T, Space>(std::forward<Image>(image), mode, constant)) {
#endif
    static_assert(sizeof(sampler) >= detail::least_marked_bytes);
  }

  template <class Image, class Value = value_type>
  FURROW_ACCESSOR sampler(Image&& image, border mode, Value const& constant)
      : sampler(std::forward<Image>(image), on_all_axes(mode), constant) {}

  /// Under border::constant, every byte outside is zero.
  template <class Image>
  FURROW_ACCESSOR sampler(Image&& image, borders mode)
      : sampler(std::forward<Image>(image), mode,
                detail::bit_cast<value_type>(detail::uninitialized_storage<value_type>{})) {}

  template <class Image>
  FURROW_ACCESSOR sampler(Image&& image, border mode)
      : sampler(std::forward<Image>(image), on_all_axes(mode)) {}

  /// The shape of a stencil's output: that of the region if there is one, or else of the image.
  [[nodiscard]] FURROW_HOST_DEVICE detail::shape_t<dimensions> shape() const {
    return detail::size_of_part(parts_.image.region);
  }

  FURROW_ACCESSOR value_type operator()(detail::number auto row, detail::number auto col) const {
    return pixel(index2{row, col});
  }
  FURROW_ACCESSOR value_type operator()(detail::number auto layer, detail::number auto row,
                                        detail::number auto col) const {
    return pixel(index3{layer, row, col});
  }

  /// The pixel whose centre is nearest; centres lie at integers, and ties go up.
  template <class Y, class X>
  [[nodiscard]] FURROW_ACCESSOR value_type nearest(Y y, X x) const {
    return (*this)(nearest_pixel(y), nearest_pixel(x));
  }
  template <class Z, class Y, class X>
  [[nodiscard]] FURROW_ACCESSOR value_type nearest(Z z, Y y, X x) const {
    return (*this)(nearest_pixel(z), nearest_pixel(y), nearest_pixel(x));
  }

  /// Bilinear interpolation, channel by channel. Returns a float, a float3 for a uchar3, and
  /// doubles for channels that a float cannot hold. A pixel of weight 0 is ignored, so a NaN
  /// beside an exact position does not affect the result.
  template <class Y, class X>
  [[nodiscard]] FURROW_ACCESSOR auto linear(Y y, X x) const {
    return detail::join_channels<detail::real_pixel_t<value_type>>(bilinear(y, x));
  }
  /// Trilinear interpolation in a volume, by the same rules.
  template <class Z, class Y, class X>
  [[nodiscard]] FURROW_ACCESSOR auto linear(Z z, Y y, X x) const {
    detail::between<detail::real_t<value_type>> const deep(z);
    auto value = bilinear(y, x, deep.pixel);
    if (deep.fraction != 0) {
      value = detail::blend<value_type>(value, bilinear(y, x, deep.pixel + 1), deep.fraction);
    }
    return detail::join_channels<detail::real_pixel_t<value_type>>(value);
  }

  /// The same image, of which a stencil computes only `part`, a rect or in 3D a cuboid. It still
  /// reads the real pixels around that. All positions, `part` too, are those of the whole image.
  [[nodiscard]] FURROW_HOST sampler region(detail::part_t<dimensions> part) const {
    detail::require_region(part, parts_.image.shape());
    sampler result = *this;
    result.parts_.image.region = part;
    return result;
  }

  /// The same, of which a stencil or a filter computes only every steps-th row and column, and in
  /// 3D layer, from the region's corner. Windows still see all pixels. Throws unless each step is
  /// positive.
  [[nodiscard]] FURROW_HOST detail::stepped_sampler<T, Space> every(
      detail::shape_t<dimensions> steps) const {
    return {*this, detail::as_layers(steps)};
  }

 private:
  friend FURROW_HOST_DEVICE detail::sampled_image<T> const& detail::image_of<>(sampler const& src);
  friend FURROW_HOST_DEVICE detail::sampled_image<T>& detail::image_of<>(sampler& src);
  friend FURROW_HOST_DEVICE detail::near_borders const& detail::near_borders_of<>(
      sampler const& src);

  FURROW_HOST_DEVICE static borders on_all_axes(border mode) {
    return {.layers = mode, .rows = mode, .cols = mode};
  }

  template <class Coordinate>
  FURROW_HOST_DEVICE static index_t nearest_pixel(Coordinate coordinate) {
    using real = std::common_type_t<Coordinate, float>;
    detail::between<real> const at(coordinate);
    return at.pixel + (at.fraction >= real{0.5} ? 1 : 0);
  }

  template <class Position>
  FURROW_ACCESSOR void check_read(Position at) const {
    static_assert(std::is_same_v<Position, detail::position_t<dimensions>>,
                  "furrow::sampler: a position is (row, col) in a 2D image, and (layer, row, col) "
                  "in a 3D one");
    detail::touch<Space>();
    parts_.image.limit.check(at.row, parts_.image.shape().rows);
  }

  // In a kernel, a read inside the image is one branch and one load. Reads of the same row or
  // column share its test and its address, and all that concerns the border is out of their way.
  template <class Position>
  FURROW_ACCESSOR value_type pixel(Position at) const {
    auto const& image = parts_.image;
#ifdef __CUDA_ARCH__
    if constexpr (detail::is_one_plane<source_type> &&
                  std::is_same_v<Position, detail::position_t<dimensions>>) {
      detail::touch<Space>();
      value_type const* const address = detail::address_in(image.leaf(), at);
      if (detail::lies_within(at, image.shape())) [[likely]]
        return detail::read(*address);
      check_read(at);
      return detail::mapped_pixel<Space>(image, detail::map_outside(at, image.shape(), image.mode));
    } else
#endif
    {
      check_read(at);
      return detail::mapped_pixel<Space>(image,
                                         detail::map_position(at, image.shape(), image.mode));
    }
  }

  // This and the next two functions take one `layer` in a volume, and none in an image.
  template <class Y, class X, class... Layer>
  FURROW_ACCESSOR auto bilinear(Y y, X x, Layer... layer) const {
    static_assert(detail::has_channels<value_type>,
                  "furrow::sampler::linear: the pixels must be numbers or CUDA vector types");
    if constexpr (detail::is_one_plane<source_type> && detail::fits_float<value_type> &&
                  std::is_same_v<Y, float> && std::is_same_v<X, float> &&
                  dimensions == 2 + sizeof...(Layer)) {
      detail::short_between const down(y);
      detail::short_between const across(x);
      if (down.holds_pair(parts_.image.shape().rows) &&
          across.holds_pair(parts_.image.shape().cols, detail::pixel_pair<value_type>::margin) &&
          (detail::within(layer, detail::layers_of(parts_.image.shape())) && ...)) {
        return bilinear_inside(down, across, layer...);
      }
    }
    using between = detail::between<detail::real_t<value_type>>;
    return bilinear_with_border(between(y), between(x), layer...);
  }

  // Maps each axis through its border first, so that the four loads are in flight together.
  template <class Real, class... Layer>
  FURROW_ACCESSOR auto bilinear_with_border(detail::between<Real> down,
                                            detail::between<Real> across, Layer... layer) const {
    using position = detail::position_t<2 + sizeof...(Layer)>;
    check_read(position{layer..., down.pixel, across.pixel});
    check_read(position{layer..., down.next(), across.next()});
    auto const shape = parts_.image.shape();
    auto const rows = detail::map_pair(down.pixel, down.next(), shape.rows, parts_.image.mode.rows);
    auto const cols =
        detail::map_pair(across.pixel, across.next(), shape.cols, parts_.image.mode.cols);
    ((layer = detail::map_index(layer, detail::layers_of(shape), parts_.image.mode.layers)), ...);
    auto const along = [&](index_t row) {
      auto const read = [&](index_t col) {
        return detail::as_real<value_type>(
            detail::mapped_pixel<Space>(parts_.image, position{layer..., row, col}));
      };
      return detail::blend<value_type>(read(cols.first), read(cols.second), across.fraction);
    };
    return detail::blend<value_type>(along(rows.first), along(rows.second), down.fraction);
  }

  // The fast path, for four pixels that all lie inside the image: it loads a pair from each row.
  template <class... Layer>
  FURROW_ACCESSOR auto bilinear_inside(detail::short_between down, detail::short_between across,
                                       Layer... layer) const {
    detail::touch<Space>();
    auto const rows = detail::in_layer<dimensions>(parts_.image.leaf(), (layer + ... + 0));
    value_type const* const upper = rows.address(down.pixel, across.pixel);
    auto const between_pair = [&](value_type const* left) {
      auto const pair = detail::pixel_pair<value_type>::load(left);
      return detail::blend<value_type>(pair.left, pair.right, across.fraction);
    };
    return detail::blend<value_type>(
        between_pair(upper), between_pair(detail::advance_bytes(upper, rows.pitch)), down.fraction);
  }

  FURROW_HOST friend auto arrays_behind(sampler const& src) { return src.parts_.arrays.arrays; }

  detail::sampler_parts<T> parts_;
};

template <detail::plain_view View, class... Outside>
sampler(View const&, border, Outside const&...)
    -> sampler<typename detail::sampled<View>::type, typename View::space>;

template <detail::plain_view View, class... Outside>
sampler(View const&, borders, Outside const&...)
    -> sampler<typename detail::sampled<View>::type, typename View::space>;

}  // namespace furrow
