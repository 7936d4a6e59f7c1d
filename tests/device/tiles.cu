// halo_tile, in blocks of any shape.
#include <furrow/array.cuh>

#include "device/blocks.cuh"
#include "device/hash_window.hpp"
#include "stencil/scene.hpp"
#include "support/cuda.hpp"

namespace device_tiles_suite {
namespace {

// One block loads tile after tile, from `first` of the image on, and hashes each pixel's window.
template <class T, int Rows, int Cols, int Radius, class Sampler, class... Layer>
__device__ void hash_tiles(Sampler const& src, fw::index2 first, fw::view2d<u32> out,
                           Layer... layer) {
  __shared__ fw::halo_tile<T, Rows, Cols, Radius> tile;
  using corner = std::conditional_t<sizeof...(Layer) == 0, fw::index2, fw::index3>;
  for (index_t top = 0; top < out.rows(); top += Rows) {
    for (index_t left = 0; left < out.cols(); left += Cols) {
      tile.load(src, corner{layer..., first.row + top, first.col + left});
      for (index_t const i : fw::block_stride(Rows * Cols)) {
        auto const row = static_cast<int>(i / Cols);
        auto const col = static_cast<int>(i % Cols);
        if (top + row >= out.rows() || left + col >= out.cols()) continue;
        auto const w = fw::window_at<Radius>(tile, row, col);
        auto const read = [&](int drow, int dcol) { return tile(row + drow, col + dcol); };
        out(top + row, left + col) = i % 2 == 0 ? hash_window<Radius, Radius>(w, w.index())
                                                : hash_window<Radius, Radius>(read, w.index());
      }
    }
  }
}

template <class T, int Rows, int Cols, int Radius, class Sampler, class... Layer>
__global__ void __launch_bounds__(1024)
    hash_image(Sampler src, fw::index2 first, fw::view2d<u32> out, Layer... layer) {
  hash_tiles<T, Rows, Cols, Radius>(src, first, out, layer...);
}

// The sampler is made in the kernel, of an image in shared memory.
__global__ void hash_shared(fw::view2d<u32> image, fw::view2d<u32> out) {
  __shared__ __align__(16) u32 pixels[40][48];
  fw::copy(fw::block{}, image, pixels);
  fw::sampler const src(fw::view2d<u32>{pixels[0], image.shape()}, fw::border::constant, 9);
  hash_tiles<u32, 8, 16, 1>(src, {}, out);
}

template <class T, int Radius, class Pixel>
void predict(placed<u32, fw::device> const& out, fw::index2 first, Pixel pixel) {
  for (index_t i = 0; i < out.view.size(); ++i) {
    fw::index2 const at{first.row + i / out.view.cols(), first.col + i % out.view.cols()};
    auto const read = [&](int drow, int dcol) -> T { return pixel(at.row + drow, at.col + dcol); };
    out[i] = hash_window<Radius, Radius>(read, at);
  }
}

template <class T, int Rows, int Cols, int Radius, class Pixel = T>
void check_tiles() {
  std::size_t turn = 0;
  for (setting const& how : thinned(usual_settings())) {
    if (how.shape.rows == 0 || how.shape.rows * how.shape.cols > 30'000) continue;
    for (fw::index2 const first : {fw::index2{0, 0}, {-13, -21}}) {
      scene<fw::gpu, Pixel, u32> const s(
          {how.shape, how.mode, how.skew, {0, 0, how.shape.rows, how.shape.cols}, how.col_mode});
      dim3 const block = block_shapes[turn++ % 7 % block_shapes.size()];
      INFO(how.shape.rows, "x", how.shape.cols, " from ", first.row, " by ", threads_in(block));
      fw::launch(fw::gpu{}, {.grid = 1, .block = block},
                 hash_image<T, Rows, Cols, Radius, fw::sampler<Pixel>>, s.source(), first,
                 s.out.view);
      predict<T, Radius>(s.out, first, [&](index_t row, index_t col) {
        return read_bordered(s.image, row, col, how.modes(), s.outside[0]);
      });
      REQUIRE_MIRRORED(s.memory);
    }
  }
}

}  // namespace

TEST_CASE("a tile holds its pixels and their halo, under every border <gpu>") {
  check_tiles<u32, 16, 32, 1>();
  check_tiles<u8, 8, 64, 3>();
  check_tiles<blob<3>, 5, 17, 2>();
  check_tiles<u64, 3, 7, 0>();
}

TEST_CASE("a tile converts pixels of another type <gpu>") { check_tiles<float, 6, 20, 2, u8>(); }

TEST_CASE("a tile of bools holds 1 for any true byte <gpu>") {
  scene<fw::gpu, u8, u32> const s({{20, 64}, fw::border::clamp}, [](auto& memory) {
    return static_cast<u8>(255 * memory.draw(2));
  });
  fw::view2d<bool> const mask{reinterpret_cast<bool*>(s.image.view.data()), s.how.shape,
                              s.image.view.pitch()};
  fw::launch(fw::gpu{}, {.grid = 1, .block = 50}, hash_image<bool, 8, 16, 1, fw::sampler<bool>>,
             fw::sampler(mask, fw::border::clamp), fw::index2{}, s.out.view);
  predict<bool, 1>(s.out, {}, [&](index_t row, index_t col) {
    return read_bordered(s.image, row, col, s.how.modes(), u8{}) != 0;
  });
  REQUIRE_MIRRORED(s.memory);
}

TEST_CASE("every block loads a tile that lies inside an aligned image <gpu>") {
  for (dim3 const block : block_shapes) {
    scene<fw::gpu, u32> const s({{52, 100}, fw::border::mirror});
    fw::launch(fw::gpu{}, {.grid = 1, .block = block}, hash_image<u32, 16, 32, 1, fw::sampler<u32>>,
               s.source(), fw::index2{}, s.out.view);
    predict<u32, 1>(s.out, {}, [&](index_t row, index_t col) {
      return read_bordered(s.image, row, col, s.how.modes(), u32{});
    });
    REQUIRE_MIRRORED(s.memory);
  }
}

TEST_CASE("a tile loads from shared memory <gpu>") {
  scene<fw::gpu, u32> const s({{40, 48}, fw::border::constant});
  fw::launch(fw::gpu{}, {.grid = 1, .block = 50}, hash_shared, s.image.view, s.out.view);
  predict<u32, 1>(s.out, {}, [&](index_t row, index_t col) {
    return read_bordered(s.image, row, col, s.how.modes(), 9U);
  });
  REQUIRE_MIRRORED(s.memory);
}

TEST_CASE("a tile loads a layer of a batch, and one that the border supplies <gpu>") {
  arena<fw::gpu> memory(1 << 16);
  auto const rows = memory.rows<u32>({3 * 20, 44});
  auto const out = memory.rows<u32>({20, 44});
  fw::borders const mode{.layers = fw::border::wrap, .rows = fw::border::symmetric};
  auto const src = fw::sampler(fw::view3d<u32>{rows.view.data(), {3, 20, 44}}, mode)
                       .region({1, 0, 0, 2, 20, 44});
  memory.publish();
  for (int const layer : {0, 2, -2}) {
    fw::launch(fw::gpu{}, {.grid = 1, .block = {7, 9}},
               hash_image<u32, 8, 16, 1, std::remove_const_t<decltype(src)>, int>, src,
               fw::index2{}, out.view, layer);
    predict<u32, 1>(out, {}, [&](index_t row, index_t col) {
      return read_bordered(rows.sub({20 * fold(layer, 3, mode.layers), 0, 20, 44}), row, col, mode,
                           0U);
    });
    REQUIRE_MIRRORED(memory);
  }
}

}  // namespace device_tiles_suite
