// A hand-written kernel that lists the peaks of an image. A block loads a tile with its halo, tests
// each pixel's window there, and queues the positions that it finds.

#include <furrow/array.cuh>
#include <furrow/device.cuh>
#include <furrow/launch.cuh>

#include <algorithm>
#include <ranges>

#include "support/executor.hpp"
#include "support/print.hpp"

namespace fw = furrow;

constexpr int tile_rows = 16;
constexpr int tile_cols = 64;

__host__ __device__ bool is_peak(fw::window<float, 1> w) {
  float const centre = w(0, 0);
  return centre > w(-1, 0) && centre > w(1, 0) && centre > w(0, -1) && centre > w(0, 1);
}

// Right for a block of any shape, and with no barrier, border test or atomic of its own.
__global__ void find_peaks_kernel(fw::sampler<float> src, fw::appender<fw::index2> peaks) {
  __shared__ fw::halo_tile<float, tile_rows, tile_cols, 1> tile;
  fw::block const all;
  tile.load(src, {blockIdx.y * tile_rows, blockIdx.x * tile_cols});
  fw::appending(all, peaks, [&](auto& queue) {
    fw::for_each(all, {tile_rows, tile_cols}, [&](int row, int col) {
      auto const w = fw::window_at<1>(tile, row, col);
      bool const in_image = w.index().row < src.shape().rows && w.index().col < src.shape().cols;
      if (in_image && is_peak(w)) queue.push(w.index());
    });
  });
}

void find_peaks(fw::gpu ex, fw::sampler<float> const& src, fw::appender<fw::index2> const& peaks) {
  dim3 const tiles(static_cast<unsigned>((src.shape().cols + tile_cols - 1) / tile_cols),
                   static_cast<unsigned>((src.shape().rows + tile_rows - 1) / tile_rows));
  fw::launch(ex, {.grid = tiles, .block = 128}, find_peaks_kernel, src, peaks);
}

// A __global__ function cannot run on the CPU, but windows and appenders can.
void find_peaks(fw::cpu ex, fw::sampler<float, fw::host> const& src,
                fw::appender<fw::index2, fw::host> const& peaks) {
  fw::for_each(ex, src.shape(), [&](fw::index_t row, fw::index_t col) {
    if (is_peak(fw::window_at<1>(src, row, col))) peaks.push({row, col});
  });
}

template <class Ex>
void own_kernel(Ex ex) {
  // Bright pixels in two corners of the image, and at the edges of two tiles.
  auto image = fw::make_array<float>(ex, {100, 250});
  for (auto const [row, col] : {fw::index2{0, 0}, {15, 63}, {16, 200}, {99, 249}}) {
    fw::fill(ex, image.sub({row, col, 1, 1}), 1.0F);
  }

  auto peaks = fw::make_array<fw::index2>(ex, image.size());
  auto total = fw::make_array<fw::index_t>(ex, 1);
  find_peaks(ex, fw::sampler(image, fw::border::constant), fw::appender(peaks, total));

  auto found = fw::download(ex, peaks.sub(0, fw::download(ex, total)[0]));
  std::ranges::sort(found, {}, &fw::index2::row);  // a queue has no order
  examples::print_and_expect("rows", found | std::views::transform(&fw::index2::row),
                             {0, 15, 16, 99});
  examples::print_and_expect("cols", found | std::views::transform(&fw::index2::col),
                             {0, 63, 200, 249});
}

int main(int argc, char** argv) {
  return examples::run_with_executor(argc, argv, [](auto ex) { own_kernel(ex); });
}
