// OpenCV's Mat and GpuMat, both ways. Nothing is copied, and neither side keeps the other alive.
//
// A pixel is a number or a CUDA vector type: uchar3 is CV_8UC3.
#pragma once

#include <climits>
#include <cstddef>
#include <furrow/core/channels.hpp>
#include <furrow/interop/strided.hpp>
#include <opencv2/core.hpp>
#include <opencv2/core/cuda.hpp>
#include <type_traits>
#include <utility>

namespace furrow {
namespace detail {

template <class T>
constexpr int opencv_type() {
  static_assert(has_channels<T>, "furrow: OpenCV's pixels must be numbers or CUDA vector types");
  if constexpr (std::is_same_v<channel_t<T>, __half>) {
    return CV_MAKETYPE(CV_16F, channel_count<T>);
  } else {
    return CV_MAKETYPE(cv::traits::Depth<channel_t<T>>::value, channel_count<T>);
  }
}

inline bool is_last_owner(cv::Mat const& image) {
  return image.u != nullptr && image.u->refcount == 1;
}

inline bool is_last_owner(cv::cuda::GpuMat const& image) {
  return image.refcount != nullptr && *image.refcount == 1;
}

}  // namespace detail

/// A host view2d of a cv::Mat, or a device view2d of a cv::cuda::GpuMat.
///
/// Throws invalid_argument if its type is not T's, if it is not 2D, or if it is a temporary that is
/// the last owner of its pixels. A temporary header such as image(roi) is fine.
template <class T, class Image>
[[nodiscard]] auto from_opencv(Image&& image) {
  constexpr char const* function = "from_opencv";
  constexpr bool on_host = std::is_base_of_v<cv::Mat, std::remove_cvref_t<Image>>;
  constexpr int type = detail::opencv_type<std::remove_const_t<T>>();
  static_assert(on_host || std::is_same_v<cv::cuda::GpuMat, std::remove_cvref_t<Image>>,
                "furrow::from_opencv takes a cv::Mat or a cv::cuda::GpuMat");
  static_assert(std::is_const_v<T> || !std::is_const_v<std::remove_reference_t<Image>>,
                "furrow::from_opencv: the image is const, so its pixels are too");

  if (image.type() != type) {
    detail::refuse(function, "the image is ", cv::typeToString(image.type()), ", but must be ",
                   cv::typeToString(type));
  }
  if constexpr (on_host) {
    if (image.dims > 2) {
      detail::refuse(function, "the image has ", image.dims, " dimensions, but must have 2");
    }
  }
  if (!std::is_lvalue_reference_v<Image> && detail::is_last_owner(image)) {
    detail::refuse(function, "the image is a temporary, and would be freed while still in use; ",
                   "give it a name");
  }
  auto const pitch = static_cast<index_t>(static_cast<std::size_t>(image.step));
  return detail::strided_view<std::conditional_t<on_host, host, device>>(
      function, reinterpret_cast<T*>(image.data), {image.rows, pitch},
      {image.cols, detail::size_of<T>});
}

/// A cv::Mat of a 2D host view or array, or a cv::cuda::GpuMat of a device one.
///
/// OpenCV has no read-only image, so the caller must not write to const pixels. Throws
/// invalid_argument if the number of rows or columns does not fit an int.
template <class X>
[[nodiscard]] auto to_opencv(X&& x) {
  using view = detail::view_t<X>;
  static_assert(detail::rank<view> == 2,
                "furrow::to_opencv: the image must be 2D; reshape() a 1D view");
  using pixel = typename view::value_type;
  using image =
      std::conditional_t<std::is_same_v<typename view::space, host>, cv::Mat, cv::cuda::GpuMat>;

  auto const pixels = detail::exported_view(std::forward<X>(x));
  if (pixels.rows() > INT_MAX || pixels.cols() > INT_MAX) {
    detail::refuse("to_opencv", "the view is ", pixels.shape(),
                   " (rows x cols), but OpenCV counts only to ", INT_MAX);
  }
  return image(static_cast<int>(pixels.rows()), static_cast<int>(pixels.cols()),
               detail::opencv_type<pixel>(), const_cast<pixel*>(pixels.data()),
               static_cast<std::size_t>(pixels.pitch().count()));
}

}  // namespace furrow
