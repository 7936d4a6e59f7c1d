// grid_stride and views against `if (i < n)` and raw pointers, each with a thread for every
// element.
#include <furrow/launch.cuh>

#include "support/volume.cuh"

namespace bench::own_five_points_workloads {
namespace {

template <class T>
__device__ T five(T a, T b, T c, T d, T e) {
  return static_cast<T>(std::is_integral_v<T> ? (a + b + c + d + e) / 5 : a + b + c + d + e);
}

template <class T>
__global__ void raw_1d(T const* in, T* out, int size) {
  auto const i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (i < size) out[i] = five(in[i], in[i + 1], in[i + 2], in[i + 3], in[i + 4]);
}

template <class T>
__global__ void views_1d(fw::view1d<T const> in, fw::view1d<T> out) {
  for (auto const i : fw::grid_stride(out.size())) {
    out[i] = five(in[i], in[i + 1], in[i + 2], in[i + 3], in[i + 4]);
  }
}

template <class T, bool HasLayers>
__global__ void raw_rows(T const* in, T* out, int rows, int cols, index_t pitch,
                         index_t layer_pitch) {
  auto const col = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  auto const row = static_cast<int>(blockIdx.y * blockDim.y + threadIdx.y);
  if (row < 1 || col < 1 || row >= rows - 1 || col >= cols - 1) return;
  index_t const i = (HasLayers ? blockIdx.z * layer_pitch : 0) + row * pitch + col;
  out[i] = five(in[i], in[i - 1], in[i + 1], in[i - pitch], in[i + pitch]);
}

template <class T>
__global__ void views_2d(fw::view2d<T const> in, fw::view2d<T> out) {
  for (auto const [r, c] : fw::grid_stride(out.shape())) {
    if (r < 1 || c < 1 || r >= out.rows() - 1 || c >= out.cols() - 1) continue;
    out(r, c) = five(in(r, c), in(r, c - 1), in(r, c + 1), in(r - 1, c), in(r + 1, c));
  }
}

template <class T>
__global__ void views_3d(fw::view3d<T const> in, fw::view3d<T> out) {
  for (auto const [l, r, c] : fw::grid_stride(out.shape())) {
    if (r < 1 || c < 1 || r >= out.rows() - 1 || c >= out.cols() - 1) continue;
    out(l, r, c) =
        five(in(l, r, c), in(l, r, c - 1), in(l, r, c + 1), in(l, r - 1, c), in(l, r + 1, c));
  }
}

template <class T>
void along_a_list(trial& t) {
  constexpr int size = 1 << 26;
  auto const in = reference::random<T>(t, {1, size + 4});
  auto const out =
      t.output(reference::tabulate<T>(t, {1, size}, [=] __device__(index_t, index_t i) {
        return five(in.data[i], in.data[i + 1], in.data[i + 2], in.data[i + 3], in.data[i + 4]);
      }));
  t.moves(2 * out.bytes());
  auto const from = view_of(in);
  auto const to = view_of(out);
  t.time("furrow", [&] { fw::launch(fw::gpu{stream()}, size, views_1d<T>, from, to); });
  t.time("by hand", [&] { raw_1d<<<size / 256, 256, 0, stream()>>>(in.data, out.data, size); });
}

// The rim of each layer is left as it is.
template <class T, bool HasLayers>
void in_layers(trial& t) {
  volume_form const how{"", HasLayers ? fw::shape3{256, 512, 512} : fw::shape3{1, 8192, 8192}};
  auto const in = random_volume<T>(t, how);
  volume<T> const expected(t, how);
  auto const side = static_cast<int>(how.shape.cols);
  reference::for_each(in.size(), [=] __device__(index_t i) {
    index_t const c = i % side;
    index_t const r = i / side % side;
    if (r == 0 || c == 0 || r == side - 1 || c == side - 1) return;
    expected[i] = five(in[i], in[i - 1], in[i + 1], in[i - side], in[i + side]);
  });
  auto const out = output_like(t, how, expected);
  t.moves(2 * out.bytes());

  fw::gpu const ex{stream()};
  auto const from = in.view();
  auto const to = out.view();
  t.time("furrow", [&] {
    if constexpr (HasLayers) {
      fw::launch(ex, to.shape(), views_3d<T>, from, to);
    } else {
      fw::launch(ex, to.layer(0).shape(), views_2d<T>, from.layer(0), to.layer(0));
    }
  });
  dim3 const grid(static_cast<unsigned>(side / 32), static_cast<unsigned>(side / 8),
                  static_cast<unsigned>(how.shape.layers));
  auto const pitch = static_cast<index_t>(in.memory.pitch / sizeof(T));
  t.time("by hand", [&] {
    raw_rows<T, HasLayers><<<grid, dim3(32, 8), 0, stream()>>>(in.memory.data, out.memory.data,
                                                               side, side, pitch, side * pitch);
  });
}

template <class T>
void add_for() {
  add("own/five_points/" + name_of<T>() + "/1d", along_a_list<T>);
  add("own/five_points/" + name_of<T>() + "/2d", in_layers<T, false>);
  add("own/five_points/" + name_of<T>() + "/3d", in_layers<T, true>);
}

void add_workloads() {
  add_for<f32>();
  add_for<u8>();
}

registration const workloads{add_workloads};

}  // namespace
}  // namespace bench::own_five_points_workloads
