// window_at of a sampler, and single reads far outside.
#include <furrow/array.cuh>
#include <furrow/stencil.cuh>

#include "device/hash_window.hpp"
#include "stencil/scene.hpp"
#include "support/cuda.hpp"

namespace device_windows_suite {
namespace {

// The output is larger than the image, so that windows also lie wholly outside.
constexpr index_t beyond = 9;

template <int RowR, int ColR, class Sampler>
struct hash_at {
  Sampler src;

  __host__ __device__ u32 operator()(index_t row, index_t col) const {
    if ((row + col) % 2 == 0) {
      auto const w = fw::window_at<RowR, ColR>(src, row - beyond, col - beyond);
      return hash_window<RowR, ColR>(w, w.index());
    }
    // As a fw::window, it outlives the call's result and the sampler that it was made from.
    fw::window<typename Sampler::value_type, RowR, ColR> const w =
        fw::window_at<RowR, ColR>(Sampler(src), row - beyond, col - beyond);
    return hash_window<RowR, ColR>(w, w.index());
  }
};

template <int RowR, int ColR, class T, class Ex, class View = std::identity>
void check_windows(View view = {}) {
  for (setting const& how : usual_settings()) {
    if (how.shape.rows == 0 || how.shape.rows * how.shape.cols > 20'000) continue;
    fw::shape2 const shape{how.shape.rows + 2 * beyond, how.shape.cols + 2 * beyond};
    INFO(how.shape.rows, "x", how.shape.cols, ", border ", static_cast<int>(how.mode));
    arena<Ex> memory(16 * (shape.rows + 2) * shape.cols + 1024);
    auto const image = memory.template rows<T>(how.shape, how.skew * index_t{alignof(T)}, 8);
    auto const outside = memory.template items<T>(1);
    auto const out = memory.template rows<u32>(shape);
    memory.publish();
    auto const src = fw::sampler(view(image.view), how.modes(), outside[0]);
    fw::tabulate(Ex{}, out.view, hash_at<RowR, ColR, std::remove_const_t<decltype(src)>>{src});
    for (index_t i = 0; i < out.view.size(); ++i) {
      fw::index2 const at{i / shape.cols - beyond, i % shape.cols - beyond};
      auto const read = [&](int drow, int dcol) {
        return read_bordered(image, at.row + drow, at.col + dcol, how.modes(), outside[0]);
      };
      out[i] = hash_window<RowR, ColR>(read, at);
    }
    REQUIRE_MIRRORED(memory);
  }
}

template <class Sampler>
struct hash_read_by_read {
  Sampler src;

  __host__ __device__ u8 operator()(index_t row, index_t col) const {
    auto const read = [&](int drow, int dcol) { return src(row + drow, col + dcol); };
    return static_cast<u8>(hash_window<2, 2>(read, {row, col}));
  }
};

struct same {
  __host__ __device__ u16 operator()(u16 x) const { return x; }
};

struct code_of_cell {
  __host__ __device__ int operator()(index_t layer, index_t row, index_t col) const {
    return static_cast<int>(100 * layer + 10 * row + col);
  }
};

template <class Sampler>
struct corners_at {
  Sampler src;

  __host__ __device__ int3 operator()(index_t layer, index_t row, index_t col) const {
    fw::window3<int, 1, 2, 1> const w = fw::window_at<1, 2, 1>(src, fw::index3{layer, row, col});
    return {w(-1, -2, 1), w(1, 1, -1),
            code_of_cell{}(w.index().layer, w.index().row, w.index().col)};
  }
};

struct own_col {
  __host__ __device__ index_t operator()(index_t /*row*/, index_t col) const { return col; }
};

template <class Sampler>
struct read_col {
  Sampler src;
  __host__ __device__ index_t operator()(index_t col) const { return src(0, col); }
};

template <class Sampler>
struct ends_of_window {
  Sampler src;

  __host__ __device__ longlong2 operator()(index_t col) const {
    auto const w = fw::window_at<1, 3>(src, 0, col);
    return {w(-1, -3), w(1, 3)};
  }
};

}  // namespace

TEST_ON_BOTH("window_at reads through every border, at any position") {
  check_windows<1, 1, u32, Ex>();
  check_windows<3, 2, u8, Ex>();
  check_windows<0, 4, blob<3>, Ex>();
}

TEST_ON_BOTH("a window that is too large for registers reads the image itself") {
  check_windows<6, 7, u16, Ex>();
}

TEST_ON_BOTH("window_at computes the pixels of a lazy map") {
  check_windows<1, 2, u16, Ex>([](auto view) { return fw::lazy::transform<u16>(view, same{}); });
}

// The image is large enough for packets, and the function too long to be unrolled for one.
TEST_ON_BOTH("tabulate fills packets of bytes by a function of many reads") {
  fw::shape2 const shape{601, 903};
  fw::borders const mode{.rows = fw::border::wrap, .cols = fw::border::mirror};
  arena<Ex> memory(3 * shape.rows * shape.cols);
  auto const image = memory.template rows<u8>(shape, 1, 8);
  auto const out = memory.template rows<u8>(shape, 3, 2);
  memory.publish();
  auto const src = fw::sampler(image.view, mode);
  fw::tabulate(Ex{}, out.view, hash_read_by_read<std::remove_const_t<decltype(src)>>{src});
  for (index_t i = 0; i < out.view.size(); ++i) {
    fw::index2 const at{i / shape.cols, i % shape.cols};
    auto const read = [&](int drow, int dcol) {
      return read_bordered(image, at.row + drow, at.col + dcol, mode, u8{});
    };
    out[i] = static_cast<u8>(hash_window<2, 2>(read, at));
  }
  REQUIRE_MIRRORED(memory);
}

TEST_ON_BOTH("window_at of a volume has a border for each axis") {
  Ex const ex;
  fw::shape3 const shape{4, 7, 5};
  fw::borders const mode{
      .layers = fw::border::constant, .rows = fw::border::mirror, .cols = fw::border::wrap};
  auto cells = fw::make_array<int>(ex, shape);
  auto found = fw::make_array<int3>(ex, shape);
  fw::tabulate(ex, cells, code_of_cell{});
  auto const src = fw::sampler(cells, mode, -1);
  fw::tabulate(ex, found, corners_at<std::remove_const_t<decltype(src)>>{src});

  auto const expected = [&](index_t layer, index_t row, index_t col) {
    if (fold(layer, 4, mode.layers) < 0) return -1;
    return code_of_cell{}(layer, fold(row, 7, mode.rows), fold(col, 5, mode.cols));
  };
  for (index_t i = 0; int3 const each : to_vector(ex, found)) {
    fw::index3 const at{i / 35, i / 5 % 7, i % 5};
    REQUIRE(each.x == expected(at.layer - 1, at.row - 2, at.col + 1));
    REQUIRE(each.y == expected(at.layer + 1, at.row + 1, at.col - 1));
    REQUIRE(each.z == expected(at.layer, at.row, at.col));
    ++i;
  }
}

// The short axes are as long as the radius and one longer, and the long ones are the last that is
// mapped in 32 bits and those beyond it.
TEST_ON_BOTH("window_at is right at both ends of an axis of any length") {
  Ex const ex;
  constexpr index_t gibi = index_t{1} << 30;
  for (index_t const size : {index_t{3}, index_t{4}, gibi - 1, gibi, 4 * gibi + 5}) {
    std::vector<index_t> const cols{-1, 0, 2, size - 3, size - 1, size};
    auto found = fw::make_array<longlong2>(ex, std::ssize(cols));
    for (fw::border const mode : all_borders) {
      INFO(size, " columns, border ", static_cast<int>(mode));
      auto const src = fw::sampler(fw::lazy::tabulate<index_t>(fw::shape2{1, size}, own_col{}),
                                   fw::borders{.rows = fw::border::mirror, .cols = mode}, -1);
      fw::transform(ex, fw::upload(ex, cols), found,
                    ends_of_window<std::remove_const_t<decltype(src)>>{src});
      for (auto col = cols.begin(); longlong2 const ends : to_vector(ex, found)) {
        REQUIRE(ends.x == fold(*col - 3, size, mode));
        REQUIRE(ends.y == fold(*col + 3, size, mode));
        ++col;
      }
    }
  }
}

TEST_ON_BOTH("a repeating border is right at any 64-bit index, on an axis of any length") {
  Ex const ex;
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed): to be reproducible
  std::vector<index_t> cols{INT64_MIN, INT64_MAX, -1, 0};
  for (int bits = 0; bits < 640; ++bits)
    cols.push_back(static_cast<index_t>(random()) >> bits % 64);
  auto const wanted = fw::upload(ex, cols);
  auto found = fw::make_array<index_t>(ex, wanted.size());
  for (index_t const size : {index_t{2}, index_t{3}, index_t{4096}, index_t{5'000'000'011}}) {
    for (fw::border const mode : {fw::border::wrap, fw::border::symmetric, fw::border::mirror}) {
      auto const src =
          fw::sampler(fw::lazy::tabulate<index_t>(fw::shape2{1, size}, own_col{}), mode);
      fw::transform(ex, wanted, found, read_col<std::remove_const_t<decltype(src)>>{src});
      // Every border repeats after a multiple of this, so the reference has few folds to make.
      index_t const period = mode == fw::border::mirror ? 2 * size - 2 : 2 * size;
      std::vector<index_t> expected(cols.begin(), cols.end());
      for (index_t& col : expected) col = fold(col % period, size, mode);
      REQUIRE(to_vector(ex, found) == expected);
    }
  }
}

}  // namespace device_windows_suite
