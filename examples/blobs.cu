// Counts and outlines the bright objects of a picture, such as the coins of coins.png.

#include <cstdint>
#include <filesystem>
#include <furrow/filter.cuh>
#include <furrow/label.cuh>
#include <iostream>

#include "support/executor.hpp"
#include "support/png.hpp"

using u8 = std::uint8_t;

constexpr char const* usage = R"([IMAGE.png] [--contrast V] [--area N] [--cpu | --gpu] [--out DIR]

  IMAGE.png      read as grey (default: coins.png)
  --contrast V   by how much an object is brighter than its surroundings (default: 15)
  --area N       the fewest pixels of an object (default: 200)
  --cpu, --gpu   where to run (default: on the GPU if there is one)
  --out DIR      where to write blobs.png (default: out))";

struct is_dark {
  int contrast;
  __host__ __device__ bool operator()(u8 pixel, u8 around) const {
    return pixel <= around + contrast;
  }
};

/// Of a dark blob's label: whether it is none, or a hole that does not reach the picture's edge.
template <class Space>
struct in_object {
  fw::view1d<fw::blob const, Space> dark;
  fw::shape2 shape;

  __host__ __device__ bool operator()(int label) const {
    if (label == 0) return true;
    fw::rect const box = dark[label - 1].bounds;
    return box.row > 0 && box.col > 0 && box.row + box.rows < shape.rows &&
           box.col + box.cols < shape.cols;
  }
};

/// Red where a large blob borders on the background, and elsewhere the picture.
template <class Space>
struct outlined {
  fw::view1d<fw::blob const, Space> blobs;
  fw::view2d<u8 const, Space> image;
  fw::index_t least_area;

  __host__ __device__ examples::rgb operator()(fw::window<int, 1> w) const {
    int const label = w(0, 0);
    bool const at_rim = w(-1, 0) == 0 || w(1, 0) == 0 || w(0, -1) == 0 || w(0, 1) == 0;
    if (label != 0 && at_rim && blobs[label - 1].area >= least_area) return {255, 0, 0};
    u8 const grey = image[w.index()];
    return {grey, grey, grey};
  }
};

template <class Ex>
void find_blobs(Ex ex, examples::grey_image const& picture, is_dark test, fw::index_t least_area,
                std::filesystem::path const& path) {
  using space = typename Ex::space;
  auto const image = fw::upload(ex, picture.view());
  auto around = fw::make_array<u8>(ex, image.shape());
  fw::box_mean(ex, fw::sampler(image, fw::border::mirror), around, {151, 151});

  auto labels = fw::make_array<int>(ex, image.shape());
  auto const blobs_of = [&](auto const& mask, fw::connectivity neighbours) {
    auto found = fw::make_array<fw::blob>(ex, fw::label(ex, mask, labels, neighbours));
    fw::measure_blobs(ex, labels, found);
    return found;
  };
  // Both masks are lazy, and so never stored.
  auto const dark =
      blobs_of(fw::lazy::transform<bool>(fw::zip(image, around), test), fw::connectivity::four);
  in_object<space> const filled{dark.view(), image.shape()};
  auto const blobs = blobs_of(fw::lazy::transform<bool>(labels, filled), fw::connectivity::eight);

  auto shown = fw::make_array<examples::rgb>(ex, image.shape());
  fw::stencil<1>(ex, fw::sampler(labels, fw::border::constant), shown,
                 outlined<space>{blobs.view(), image.view(), least_area});
  auto const on_host = fw::download(ex, shown);
  examples::write_png(path, on_host.view());

  int objects = 0;
  for (fw::blob const& blob : fw::download(ex, blobs)) {
    if (blob.area < least_area) continue;
    std::cout << "object " << ++objects << ": " << blob.area << " pixels around row "
              << blob.row_sum / blob.area << ", col " << blob.col_sum / blob.area << '\n';
  }
  std::cout << "objects: " << objects << "\npicture: " << path.string() << '\n';
}

int main(int argc, char** argv) {
  return examples::run(argc, argv, usage, [](examples::options& given) {
    is_dark const test{static_cast<int>(given.integer("--contrast", 0, 255).value_or(15))};
    fw::index_t const least_area = given.integer("--area", 1, INT32_MAX).value_or(200);
    std::filesystem::path const folder = given.text("--out").value_or("out");
    auto const wanted = examples::take_processor(given);
    auto const path = given.operand();
    given.finish();

    auto const picture = examples::read_png(path.value_or(PHOTOGRAPH));
    examples::with_executor(
        wanted, [&](auto ex) { find_blobs(ex, picture, test, least_area, folder / "blobs.png"); });
  });
}
