// A weighted sum of each pixel's neighbours: its reference, and its peer, which has raw pointers,
// 32-bit indices and a clamp, the cheapest border.
#pragma once

#include <furrow/launch.cuh>

#include "support/clamped_around.cuh"
#include "support/reference.cuh"
#include "support/views.cuh"
#include "support/workload.cuh"

namespace bench::own_neighbours {

inline constexpr extent large_shape{7001, 9000};
// Two of every seven warps touch an edge, and the last tile of each row mostly overhangs it.
inline constexpr extent narrow_shape{50000, 200};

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

__device__ inline int thread_col() {
  return static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
}
__device__ inline int thread_row() {
  return static_cast<int>(blockIdx.y * blockDim.y + threadIdx.y);
}

template <class W, class T = typename W::pixel>
__global__ void by_hand(plane<T> in, plane<T> out) {
  int const row = thread_row();
  int const col = thread_col();
  if (row >= static_cast<int>(in.rows) || col >= static_cast<int>(in.cols)) return;
  out(row, col) = W::of(clamped_around<T>{in, row, col});
}

template <class W>
struct read_by_read {
  fw::sampler<typename W::pixel> src;

  template <class Index>
  __device__ typename W::pixel operator()(Index row, Index col) const {
    return W::of([&](int drow, int dcol) { return src(row + drow, col + dcol); });
  }
};

// The reference's border, for an index less than `size` outside. -1 is the constant, which is 0.
__device__ inline index_t folded(index_t i, index_t size, fw::border mode) {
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

inline dim3 grid_of(fw::shape2 shape, int rows_each, int cols_each) {
  return {static_cast<unsigned>((shape.cols + cols_each - 1) / cols_each),
          static_cast<unsigned>((shape.rows + rows_each - 1) / rows_each)};
}

template <class W, class Call>
void compare(trial& t, extent shape, fw::border mode, Call call) {
  using pixel = typename W::pixel;
  auto const in = reference::random<pixel>(t, shape);
  auto const out = t.output(reference::tabulate<pixel>(t, shape, plain_weights<W>{in, mode}));
  t.moves(in.bytes() + out.bytes());
  auto const src = fw::sampler(view_of<layout::pitched>(in), mode);
  auto const to = view_of<layout::pitched>(out);
  t.time("furrow", [&] { call(fw::gpu{stream()}, src, to); });

  auto const peer = [&] {
    by_hand<W><<<grid_of(to.shape(), 8, 32), dim3(32, 8), 0, stream()>>>(in, out);
  };
  mode == fw::border::clamp ? t.time("by hand", peer) : t.time_unverified("by hand", peer);
}

// Adds a workload for each border and one for a narrow image, which time call(ex, src, out).
template <class W, class Call>
void add_way(std::string const& size, std::string const& way, Call call) {
  std::string const name = "own/" + way + "/" + name_of<typename W::pixel>() + "/" + size + "/";
  int mode = 0;
  for (char const* border : {"constant", "clamp", "wrap", "symmetric", "mirror"}) {
    add(name + border, [call, mode](trial& t) {
      compare<W>(t, large_shape, static_cast<fw::border>(mode), call);
    });
    ++mode;
  }
  add(name + "narrow", [call](trial& t) { compare<W>(t, narrow_shape, fw::border::mirror, call); });
}

template <class T, class Visit>
void for_each_window_of(Visit visit) {
  visit(weights<T, 1, 1>{}, "3x3");
  visit(weights<T, 2, 2>{}, "5x5_dilated");
  visit(weights<T, 3, 1>{}, "7x7");
}

template <class Visit>
void for_each_window(Visit visit) {
  for_each_window_of<f32>(visit);
  for_each_window_of<u8>(visit);
}

}  // namespace bench::own_neighbours
