#pragma once

#include <furrow/core/detail/channels.hpp>
#include <furrow/core/detail/element.hpp>
#include <furrow/core/detail/uninitialized_storage.hpp>
#include <furrow/kernel/convert.hpp>
#include <furrow/kernel/narrowing.hpp>
#include <furrow/stencil/detail/bordered_image.hpp>
#include <furrow/stencil/detail/interpolation.hpp>
#include <furrow/view/detail/view_of.hpp>
#include <type_traits>
#include <utility>

namespace furrow {

template <class T, class Space = device>
class sampler;

namespace detail {

template <class T, class Space>
bordered_image<T> const& image_of(sampler<T, Space> const& src) {
  return src.image_;
}

template <class T, class Space>
bordered_image<T>& image_of(sampler<T, Space>& src) {
  return src.image_;
}

}  // namespace detail

/// An image that has a value at every position, however far outside. Small, and passed by value,
/// to kernels too.
///
/// The image is a 2D view or array, which outlives the sampler. A sub-view's edge is the border:
/// its parent's pixels are never read. An empty image is the constant everywhere.
template <class T, class Space>
class sampler {
 public:
  using value_type = T;
  using space = Space;

  /// `outside` is the value of border::constant. Throws invalid_argument if `fill` would.
  template <class Image, class Value = T>
  sampler(Image&& image, border mode, Value const& outside)
      : image_(describe(detail::lasting_view_of(std::forward<Image>(image)), mode,
                        detail::as_value<T>::on_host(outside))) {
    detail::require_holds<T>("sampler", "outside", outside);
  }

  /// Under border::constant, every byte outside is zero.
  template <class Image>
  sampler(Image&& image, border mode)
      : sampler(std::forward<Image>(image), mode,
                detail::bit_cast<T>(detail::uninitialized_storage<T>{})) {}

  /// The shape that a stencil's output has: the region's, or else the image's.
  [[nodiscard]] FURROW_HOST_DEVICE shape2 shape() const {
    return {image_.region.rows, image_.region.cols};
  }

  FURROW_ACCESSOR T operator()(detail::number auto row, detail::number auto col) const {
    detail::touch<Space>();
    image_.limit.check(detail::to_index(row));
    return image_(detail::to_index(row), detail::to_index(col));
  }

  /// The pixel whose centre is nearest; centres lie at integers, and ties go up.
  template <class Y, class X>
  [[nodiscard]] FURROW_ACCESSOR T nearest(Y y, X x) const {
    return (*this)(nearest_pixel(y), nearest_pixel(x));
  }

  /// Bilinear interpolation, channel by channel: a float, a float3 for a uchar3, and doubles for
  /// channels that a float cannot hold. A pixel of weight 0 is not read, so a NaN beside an exact
  /// position does no harm.
  template <class Y, class X>
  [[nodiscard]] FURROW_ACCESSOR auto linear(Y y, X x) const {
    static_assert(detail::has_channels<T>,
                  "furrow::sampler::linear: pixels are numbers or CUDA vector types");
    detail::between<detail::real_t<T>> const down(y);
    detail::between<detail::real_t<T>> const across(x);
    auto value = along_row(down.pixel, across);
    if (down.fraction != 0) detail::blend(value, along_row(down.pixel + 1, across), down.fraction);
    return detail::join_channels<detail::real_pixel_t<T>>(value);
  }

  /// The same image, of which a stencil computes only `part`, reading its real neighbours.
  /// Positions, `part` included, remain those of the whole image.
  [[nodiscard]] sampler region(rect part) const {
    if (!detail::rect_within(part, image_.shape())) {
      detail::refuse("sampler::region", shape2{part.rows, part.cols}, " pixels from (row ",
                     part.row, ", col ", part.col, ") do not lie in an image of ", image_.shape(),
                     " (rows x cols)");
    }
    sampler result = *this;
    result.image_.region = part;
    return result;
  }

 private:
  friend detail::bordered_image<T> const& detail::image_of<>(sampler const& src);
  friend detail::bordered_image<T>& detail::image_of<>(sampler& src);

  template <class View>
  static detail::bordered_image<T> describe(View image, border mode, T const& outside) {
    static_assert(
        std::is_convertible_v<View, view2d<T const, Space>>,
        "furrow::sampler: the image is a 2D view or array, of the sampler's type and space");
    if (mode > border::mirror) {
      detail::refuse("sampler", "'mode' is ", static_cast<int>(mode), ", which is no fw::border");
    }
    return {detail::source_of_view<false>(view2d<T const, Space>(image)),
            {0, 0, image.rows(), image.cols()},
            mode,
            outside};
  }

  template <class Coordinate>
  FURROW_HOST_DEVICE static index_t nearest_pixel(Coordinate coordinate) {
    using real = std::common_type_t<Coordinate, float>;
    detail::between<real> const at(coordinate);
    return at.pixel + (at.fraction >= real{0.5} ? 1 : 0);
  }

  FURROW_ACCESSOR auto real_pixel(index_t row, index_t col) const {
    auto const pixel = detail::split_channels((*this)(row, col));
    detail::channels<detail::real_t<T>, detail::channel_count<T>> value{};
    for (int c = 0; c < detail::channel_count<T>; ++c) {
      value.at[c] = static_cast<detail::real_t<T>>(pixel.at[c]);
    }
    return value;
  }

  template <class Real>
  FURROW_ACCESSOR auto along_row(index_t row, detail::between<Real> const& across) const {
    auto value = real_pixel(row, across.pixel);
    if (across.fraction != 0)
      detail::blend(value, real_pixel(row, across.pixel + 1), across.fraction);
    return value;
  }

  detail::bordered_image<T> image_;
};

template <class Image, class... Outside>
sampler(Image&&, border, Outside const&...)
    -> sampler<typename detail::view_t<Image>::value_type, typename detail::view_t<Image>::space>;

}  // namespace furrow
