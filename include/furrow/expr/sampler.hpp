// fw::sampler: a view, an array, a zip or a lazy view, with a border and interpolation.
#pragma once

#include <furrow/core/interpolation.hpp>
#include <furrow/expr/bordered.hpp>
#include <furrow/expr/overlap.hpp>
#include <furrow/expr/projection.hpp>

namespace furrow {

template <class T, class Space = device>
class sampler;

namespace detail {

// The T of the sampler<T> for a View: the element type of a plain 2D view, or else its source.
template <class View>
struct sampled {
  using type = decltype(detail::source_of_view<false>(std::declval<View>()));
};

template <plain_view View>
  requires(rank<View> != 3)
struct sampled<View> : std::type_identity<typename View::value_type> {};

// The inverse: the source that a sampler<T> reads.
template <class T>
struct sampled_source : std::type_identity<plain_source<2, T const>> {};

template <int Rank, class F, class... Ts>
struct sampled_source<source<Rank, F, Ts...>> : std::type_identity<source<Rank, F, Ts...>> {};

template <class T>
using sampled_source_t = typename sampled_source<T>::type;
template <class T>
using sampled_image = bordered<sampled_source_t<T>>;

// Converts the user's border constant to a pixel. Throws if a pixel cannot hold it.
template <class... Ts, class Value>
auto outside_pixel(std::type_identity<tuple<Ts...>> /*members*/, Value const& given) {
  detail::with_members<sizeof...(Ts)>(given, [](auto const&... members) {
    (detail::require_holds<Ts>("sampler", "constant", members), ...);
  });
  if constexpr (sizeof...(Ts) == 1) {
    return as_value<Ts...>::on_host(given);
  } else {
    return as_members<Ts...>::on_host(given);
  }
}

// Extends lazy stencils over a band of a larger image into the band's halo, so that a chain of them
// gives the same result as on the whole image. The band's own rows become the region of `image`.
template <class Source>
void extend_into_halo(bordered<Source>& image) {
  bool any = false;
  bool all = true;
  rect region;
  index_t rows = 0;
  row_limit limit;
  auto const extend = [&]<class Leaf>(Leaf& leaf) {
    if constexpr (is_stencil<Leaf>) {
      auto& inner = leaf.image;
      if (inner.limit.applies()) {
        all &= !any || (inner.region.row == region.row && inner.shape().rows == rows);
        region = inner.region;
        rows = inner.shape().rows;
        row_limit const own =
            inner.limit.after("sampler", leaf.reach.bounds(), rows, image.mode.rows);
        limit = any ? limit.with(own) : own;
        any = true;
        inner.region = {0, region.col, rows, region.cols};
        inner.limit = {};
        return;
      }
    }
    all = false;
  };
  [&]<std::size_t... I>(std::index_sequence<I...> /*leaves*/) {
    (extend(detail::item<I>(image.pixels.leaves)), ...);
  }(typename Source::leaf_tuple::indices{});
  if (!any) return;
  if (!all) {
    refuse("sampler", "a lazy stencil that reads a halo is zipped with a view that has none; make ",
           "each a lazy stencil of that sampler");
  }
  image.pixels.over.bound.rows = rows;
  image.region.row = region.row;
  image.limit = limit;
}

// Reads the pixel at a position that map_position has returned, in host or device code.
template <class Space, class Source, class Position>
FURROW_ACCESSOR auto mapped_pixel(bordered<Source> const& image, Position at) {
  static_assert(!Source::has_stencils && value_types<Source>::type::size == 1,
                "furrow::sampler: that of a zip or a lazy stencil is read by stencils only; for "
                "single pixels, sample each array, or fw::copy the lazy view to one");
  if (!is_pixel(at)) return image.outside;
  auto const leaves = detail::leaf_values(image.pixels.leaves, stacked(at, image.shape()));
  if constexpr (is_plain<Source>) {
    return detail::item<0>(leaves);
  } else {
#ifdef __CUDA_ARCH__
    if constexpr (!std::is_same_v<Space, host>)
      return detail::member_on_device<0>(image.pixels.project.each, leaves);
#else
    if constexpr (!std::is_same_v<Space, device>)
      return detail::member_on_host<0>(image.pixels.project.each, leaves);
#endif
    __builtin_unreachable();  // touch<Space>() has already stopped a read from the wrong side
  }
}

template <class T, class Space>
sampled_image<T> const& image_of(sampler<T, Space> const& src) {
  return src.image_;
}

template <class T, class Space>
sampled_image<T>& image_of(sampler<T, Space>& src) {
  return src.image_;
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
  /// invalid_argument if a pixel cannot hold it.
  template <class Image, class Value = value_type>
  sampler(Image&& image, borders mode, Value const& constant)
      : arrays_(decltype(arrays_)::of(detail::owners_of(image))),
        image_(describe(detail::lasting_view_of(std::forward<Image>(image)), mode, constant)) {}

  template <class Image, class Value = value_type>
  sampler(Image&& image, border mode, Value const& constant)
      : sampler(std::forward<Image>(image), on_all_axes(mode), constant) {}

  /// Under border::constant, every byte outside is zero.
  template <class Image>
  sampler(Image&& image, borders mode)
      : sampler(std::forward<Image>(image), mode,
                detail::bit_cast<value_type>(detail::uninitialized_storage<value_type>{})) {}

  template <class Image>
  sampler(Image&& image, border mode) : sampler(std::forward<Image>(image), on_all_axes(mode)) {}

  /// The shape of a stencil's output: that of the region if there is one, or else of the image.
  [[nodiscard]] FURROW_HOST_DEVICE detail::shape_t<dimensions> shape() const {
    return detail::size_of_part(image_.region);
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
  [[nodiscard]] sampler region(detail::part_t<dimensions> part) const {
    if (!detail::lies_within(part, image_.shape())) {
      detail::refuse("sampler::region", detail::size_of_part(part), " pixels from ",
                     detail::corner_of(part), " do not lie in an image of ", image_.shape(),
                     detail::axes_of(image_.shape()));
    }
    sampler result = *this;
    result.image_.region = part;
    return result;
  }

 private:
  friend detail::sampled_image<T> const& detail::image_of<>(sampler const& src);
  friend detail::sampled_image<T>& detail::image_of<>(sampler& src);

  static borders on_all_axes(border mode) { return {.layers = mode, .rows = mode, .cols = mode}; }

  template <class View, class Value>
  static detail::sampled_image<T> describe(View const& image, borders mode, Value const& constant) {
    auto const pixels = detail::source_of_view<false>(image);
    static_assert(
        detail::rank<View> >= 2 && std::is_same_v<decltype(pixels), source_type const> &&
            detail::serves<typename View::space, Space>,
        "furrow::sampler: the image must be a 2D view or array, or a 3D one, of the sampler's "
        "type and space");
    if (border const most = detail::max(mode.layers, mode.rows, mode.cols); most > border::mirror) {
      detail::refuse("sampler", "'mode' is ", static_cast<int>(most), ", which is no fw::border");
    }
    detail::sampled_image<T> made{
        pixels, detail::all_of(pixels.given_shape()), mode,
        detail::outside_pixel(std::type_identity<typename detail::value_types<source_type>::type>{},
                              constant)};
    if constexpr (source_type::has_stencils && dimensions == 2) detail::extend_into_halo(made);
    return made;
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
    image_.limit.check(at.row, image_.shape().rows);
  }

  template <class Position>
  FURROW_ACCESSOR value_type pixel(Position at) const {
    check_read(at);
    return detail::mapped_pixel<Space>(image_,
                                       detail::map_position(at, image_.shape(), image_.mode));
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
      if (down.holds_pair(image_.shape().rows) &&
          across.holds_pair(image_.shape().cols, detail::pixel_pair<value_type>::margin) &&
          (detail::within(layer, detail::layers_of(image_.shape())) && ...)) {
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
    auto const shape = image_.shape();
    auto const rows = detail::map_pair(down.pixel, down.next(), shape.rows, image_.mode.rows);
    auto const cols = detail::map_pair(across.pixel, across.next(), shape.cols, image_.mode.cols);
    ((layer = detail::map_index(layer, detail::layers_of(shape), image_.mode.layers)), ...);
    auto const along = [&](index_t row) {
      auto const read = [&](index_t col) {
        return detail::as_real<value_type>(
            detail::mapped_pixel<Space>(image_, position{layer..., row, col}));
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
    auto const rows = detail::in_layer<dimensions>(image_.leaf(), (layer + ... + 0));
    value_type const* const upper = rows.address(down.pixel, across.pixel);
    auto const between_pair = [&](value_type const* left) {
      auto const pair = detail::pixel_pair<value_type>::load(left);
      return detail::blend<value_type>(pair.left, pair.right, across.fraction);
    };
    return detail::blend<value_type>(
        between_pair(upper), between_pair(detail::advance_bytes(upper, rows.pitch)), down.fraction);
  }

  friend auto arrays_behind(sampler const& src) { return src.arrays_; }

  // A mark, which runtime/owners.hpp explains, is its sampler's first member and has its address.
  static sampler const& marked(detail::sampler_mark const& mark) {
    static_assert(sizeof(sampler) >= detail::least_sampler_bytes);
    return reinterpret_cast<sampler const&>(mark);
  }

  static bool reads(detail::sampler_mark const& mark, detail::byte_block const& bytes) {
    return detail::reads_any(marked(mark).image_.pixels, bytes);
  }

  static std::span<detail::memory_block* const> arrays(detail::sampler_mark const& mark) {
    return marked(mark).arrays_.blocks;
  }

  static detail::sampler_mark make_mark() {
    static constexpr detail::sampler_mark::questions ask{reads, arrays};
    return {&ask};
  }

  detail::sampler_mark mark_ = make_mark();
  detail::owners<source_type::planes_read> arrays_;
  // Aligned, so that a kernel reads it with vectorized loads.
  alignas(detail::sampler_mark) alignas(detail::sampled_image<T>) detail::sampled_image<T> image_;
};

template <class Image, class... Outside>
sampler(Image&&, border, Outside const&...)
    -> sampler<typename detail::sampled<detail::view_t<Image>>::type,
               typename detail::view_t<Image>::space>;

template <class Image, class... Outside>
sampler(Image&&, borders, Outside const&...)
    -> sampler<typename detail::sampled<detail::view_t<Image>>::type,
               typename detail::view_t<Image>::space>;

}  // namespace furrow
