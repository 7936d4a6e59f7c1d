#include <cuda_fp16.h>

#include <furrow/interop/opencv.hpp>
#include <vector>

#include "support/cuda.hpp"

TEST_CASE("furrow writes a region of a Mat, and OpenCV sees it") {
  cv::Mat image(20, 30, CV_8UC3, cv::Scalar::all(0));
  cv::Rect const roi{/*x*/ 4, /*y*/ 2, /*width*/ 7, /*height*/ 5};
  auto const view = fw::from_opencv<uchar3>(image(roi));
  CHECK(view.shape() == fw::shape2{5, 7});
  fw::fill(fw::cpu{}, view, uchar3{1, 2, 3});
  CHECK(cv::sum(image) == cv::Scalar(35, 70, 105));
  CHECK(cv::sum(image(roi)) == cv::sum(image));

  cv::Mat_<float> const typed(1, 3, 2.5F);
  CHECK(fw::from_opencv<float const>(typed)(0, 2) == 2.5F);
  CHECK(fw::from_opencv<u8>(cv::Mat{}).empty());
}

TEST_CASE("OpenCV writes a pitched sub-view, and furrow sees it") {
  auto image = fw::make_array<short>(fw::cpu{}, {4, 50});
  cv::Mat const from = (cv::Mat_<short>(3, 2) << 1, 2, 3, 4, 5, 6);
  cv::transpose(from, fw::to_opencv(image.sub({1, 1, 2, 3})));
  CHECK(to_vector(fw::cpu{}, image.sub({1, 0, 2, 5})) ==
        std::vector<short>{0, 1, 3, 5, 0, 0, 2, 4, 6, 0});
}

TEST_CASE("half floats are CV_16F") {
  cv::Mat halves;
  cv::Mat(1, 2, CV_32FC2, cv::Scalar(1.5, -2)).convertTo(halves, CV_16F);
  CHECK(__half2float(fw::from_opencv<__half2>(halves)(0, 1).y) == -2);
  cv::Mat single = halves.reshape(1);
  CHECK(fw::to_opencv(fw::from_opencv<__half>(single)).type() == CV_16FC1);
}

TEST_CASE("an image that does not fit is refused") {
  cv::Mat image(2, 2, CV_8UC3);
  CHECK_REFUSED("is CV_8UC3, but must be CV_8UC1", fw::from_opencv<u8>(image));
  CHECK_REFUSED("must be CV_32FC3", fw::from_opencv<float3>(image));
  CHECK_REFUSED("is a temporary", fw::from_opencv<uchar3>(image.clone()));
  cv::Mat volume(std::vector{2, 2, 2}, CV_8UC1);
  CHECK_REFUSED("has 3 dimensions", fw::from_opencv<u8>(volume));
  fw::view2d<u8, fw::host> const tall{nullptr, {index_t{1} << 31, 0}};
  CHECK_REFUSED("counts only to", fw::to_opencv(tall));
}

// A GpuMat's headers work in every build of OpenCV, though its algorithms need one with CUDA.
TEST_CASE("a GpuMat and a device view are the same pixels <gpu>") {
  fw::gpu const ex;
  auto image = fw::make_array<float>(ex, {3, 40});
  cv::cuda::GpuMat const whole = fw::to_opencv(image);
  CHECK(whole.type() == CV_32FC1);
  CHECK(whole.size() == cv::Size(40, 3));

  fw::fill(ex, fw::from_opencv<float>(whole(cv::Rect{1, 1, 2, 2})), 5.0F);
  CHECK(to_vector(ex, image.sub({0, 0, 3, 4})) ==
        std::vector<float>{0, 0, 0, 0, 0, 5, 5, 0, 0, 5, 5, 0});
  CHECK_REFUSED("must be CV_32SC1", fw::from_opencv<int const>(whole));
}
