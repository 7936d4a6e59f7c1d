// The ways to read a pixel's neighbours in a kernel of one's own. The peer of each has raw
// pointers, 32-bit indices and a clamp, which is the cheapest border.
#include <furrow/device.cuh>
#include <furrow/launch.cuh>

#include "support/reference.cuh"
#include "support/views.cuh"
#include "support/workload.cuh"

namespace bench::own_neighbours_workloads {
namespace {

constexpr extent image_shape{7001, 9000};
constexpr int tile_rows = 32;
constexpr int tile_cols = 64;

// A weighted sum of 2 * R + 1 pixels each way, which lie Step apart.
template <class T, int R, int Step>
struct weights {
  using pixel = T;
  static constexpr int reach = R * Step;

  template <class Read>
  __device__ static T of(Read const& read) {
    f32 sum = 0;
#pragma unroll
    for (int drow = -R; drow <= R; ++drow) {
#pragma unroll
      for (int dcol = -R; dcol <= R; ++dcol) {
        sum += static_cast<f32>(1 + (drow + R) * 7 + dcol + R) * read(drow * Step, dcol * Step);
      }
    }
    if constexpr (std::is_integral_v<T>) {
      return static_cast<T>(static_cast<int>(sum) >> 8);
    } else {
      return sum;
    }
  }
};

__device__ int thread_col() { return static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x); }
__device__ int thread_row() { return static_cast<int>(blockIdx.y * blockDim.y + threadIdx.y); }

template <class W, class T = typename W::pixel>
__global__ void by_hand(T const* in, T* out, int rows, int cols, index_t pitch) {
  int const row = thread_row();
  int const col = thread_col();
  if (row >= rows || col >= cols) return;
  out[row * pitch + col] = W::of([&](int drow, int dcol) {
    return in[min(max(row + drow, 0), rows - 1) * pitch + min(max(col + dcol, 0), cols - 1)];
  });
}

template <class W>
struct read_by_read {
  fw::sampler<typename W::pixel> src;

  template <class Index>
  __device__ typename W::pixel operator()(Index row, Index col) const {
    return W::of([&](int drow, int dcol) { return src(row + drow, col + dcol); });
  }
};

template <class W>
struct by_window {
  fw::sampler<typename W::pixel> src;

  __device__ typename W::pixel operator()(index_t row, index_t col) const {
    return W::of(fw::window_at<W::reach>(src, row, col));
  }
};

template <class F, class T>
struct store {
  F f;
  fw::view2d<T> out;

  __device__ void operator()(index_t row, index_t col) const { out(row, col) = f(row, col); }
};

template <class F, class T>
__global__ void by_grid_stride(F f, fw::view2d<T> out) {
  for (auto const [row, col] : fw::grid_stride(out.shape())) out(row, col) = f(row, col);
}

template <class F, class T>
__global__ void by_int_indices(F f, fw::view2d<T> out) {
  int const row = thread_row();
  int const col = thread_col();
  if (row < out.rows() && col < out.cols()) out(row, col) = f(row, col);
}

// Each of 256 threads takes eight pixels below one another.
template <class W, class T = typename W::pixel>
__global__ void __launch_bounds__(256) by_tile(fw::sampler<T> src, fw::view2d<T> out) {
  __shared__ fw::halo_tile<T, tile_rows, tile_cols, W::reach> tile;
  fw::index2 const corner{blockIdx.y * tile_rows, blockIdx.x * tile_cols};
  tile.load(src, corner);
  auto const col = static_cast<int>(threadIdx.x % tile_cols);
  auto const first = static_cast<int>(threadIdx.x / tile_cols * 8);
  T sums[8];
#pragma unroll
  for (int k = 0; k < 8; ++k) sums[k] = W::of(fw::window_at<W::reach>(tile, first + k, col));
#pragma unroll
  for (int k = 0; k < 8; ++k) {
    fw::index2 const at{corner.row + first + k, corner.col + col};
    if (at.row < out.rows() && at.col < out.cols()) out[at] = sums[k];
  }
}

// The reference's border, for an index less than `size` outside. -1 is the constant, which is 0.
__device__ index_t folded(index_t i, index_t size, fw::border mode) {
  if (i >= 0 && i < size) return i;
  if (mode == fw::border::constant) return -1;
  if (mode == fw::border::clamp) return i < 0 ? 0 : size - 1;
  if (mode == fw::border::wrap) return i < 0 ? i + size : i - size;
  int const shift = mode == fw::border::mirror ? 1 : 0;
  return i < 0 ? shift - 1 - i : 2 * size - 1 - shift - i;
}

template <class W>
struct plain_weights {
  plane<typename W::pixel> in;
  fw::border mode;

  __device__ typename W::pixel operator()(index_t row, index_t col) const {
    return W::of([&](int drow, int dcol) {
      index_t const r = folded(row + drow, in.rows, mode);
      index_t const c = folded(col + dcol, in.cols, mode);
      return r < 0 || c < 0 ? typename W::pixel{} : in(r, c);
    });
  }
};

dim3 grid_of(int rows_each, int cols_each) {
  return {static_cast<unsigned>((image_shape.cols + cols_each - 1) / cols_each),
          static_cast<unsigned>((image_shape.rows + rows_each - 1) / rows_each)};
}

template <class W, class Call>
void compare(trial& t, fw::border mode, Call call) {
  using pixel = typename W::pixel;
  auto const in = reference::random<pixel>(t, image_shape);
  auto const out = t.output(reference::tabulate<pixel>(t, image_shape, plain_weights<W>{in, mode}));
  t.moves(in.bytes() + out.bytes());
  auto const src = fw::sampler(view_of<layout::pitched>(in), mode);
  auto const to = view_of<layout::pitched>(out);
  t.time("furrow", [&] { call(fw::gpu{stream()}, src, to); });

  auto const peer = [&] {
    by_hand<W><<<grid_of(8, 32), dim3(32, 8), 0, stream()>>>(
        in.data, out.data, static_cast<int>(in.rows), static_cast<int>(in.cols),
        static_cast<index_t>(in.pitch / sizeof(pixel)));
  };
  mode == fw::border::clamp ? t.time("by hand", peer) : t.time_unverified("by hand", peer);
}

template <class W, class T = typename W::pixel>
void add_ways(std::string const& size) {
  using reads = read_by_read<W>;
  auto const add_way = [&](std::string const& way, auto call) {
    std::string const name = "own/" + way + "/" + name_of<T>() + "/" + size + "/";
    int mode = 0;
    for (char const* border : {"constant", "clamp", "wrap", "symmetric", "mirror"}) {
      add(name + border,
          [call, mode](trial& t) { compare<W>(t, static_cast<fw::border>(mode), call); });
      ++mode;
    }
  };
  add_way("reads", [](fw::gpu const& ex, fw::sampler<T> const& src, fw::view2d<T> out) {
    fw::launch(ex, out.shape(), by_grid_stride<reads, T>, reads{src}, out);
  });
  add_way("int_reads", [](fw::gpu const& ex, fw::sampler<T> const& src, fw::view2d<T> out) {
    fw::launch(ex, {.grid = grid_of(8, 32), .block = {32, 8}}, by_int_indices<reads, T>, reads{src},
               out);
  });
  add_way("for_each", [](fw::gpu const& ex, fw::sampler<T> const& src, fw::view2d<T> out) {
    fw::for_each(ex, out.shape(), store<reads, T>{{src}, out});
  });
  add_way("tabulate", [](fw::gpu const& ex, fw::sampler<T> const& src, fw::view2d<T> out) {
    fw::tabulate(ex, out, reads{src});
  });
  add_way("window", [](fw::gpu const& ex, fw::sampler<T> const& src, fw::view2d<T> out) {
    fw::launch(ex, out.shape(), by_grid_stride<by_window<W>, T>, by_window<W>{src}, out);
  });
  add_way("tile", [](fw::gpu const& ex, fw::sampler<T> const& src, fw::view2d<T> out) {
    fw::launch(ex, {.grid = grid_of(tile_rows, tile_cols), .block = 256}, by_tile<W>, src, out);
  });
}

template <class T>
void add_for() {
  add_ways<weights<T, 1, 1>>("3x3");
  add_ways<weights<T, 2, 2>>("5x5_dilated");
  add_ways<weights<T, 3, 1>>("7x7");
}

void add_workloads() {
  add_for<f32>();
  add_for<u8>();
}

registration const workloads{add_workloads};

}  // namespace
}  // namespace bench::own_neighbours_workloads
