// Every call of device.cuh, in kernels that take only pointers and sizes. test_nvrtc.py compiles
// it.

#include <cuda/std/functional>
#include <furrow/device.cuh>

using fw::index_t;

struct laplacian {
  __device__ float operator()(fw::window<float, 1> w) const {
    return w(-1, 0) + w(1, 0) + w(0, -1) + w(0, 1) - 4 * w(0, 0);
  }
};

extern "C" __global__ void images(float const* pixels, unsigned char* bytes, int rows, int cols) {
  fw::view2d<float const> const image{pixels, {rows, cols}};
  fw::view2d<unsigned char> const out{bytes, {rows, cols}, fw::pitch_bytes{cols}};
  fw::sampler const src(image, fw::border::mirror);
  fw::sampler const framed(image, fw::borders{.rows = fw::border::constant}, 1);
  for (auto const [row, col] : fw::grid_stride(image.shape())) {
    float const near = laplacian{}(fw::window_at<1>(src, row, col)) + framed(row - 1, col);
    float const far = fw::window_at<20>(src, row, col)(20, -20) + src.linear(0.5F, 1.5F);
    out(row, col) = fw::saturate<unsigned char>(near + far + src.nearest(0.2, 0.7));
  }
}

extern "C" __global__ void volumes(uchar3 const* voxels, uchar3* result, int side) {
  fw::shape3 const shape{side, side, side};
  fw::sampler const src(fw::view3d<uchar3 const>{voxels, shape}, fw::border::wrap);
  fw::view3d<uchar3> const out{result, shape};
  for (fw::index3 const at : fw::grid_stride(shape)) {
    using namespace fw::channelwise;
    uchar3 const behind = fw::window_at<1>(src, at.layer, at.row, at.col)(1, 0, 0);
    out[at] = fw::saturate<uchar3>(fw::saturate<float3>(behind) + src.linear(0.5F, 1.0F, 2.0F));
  }
}

// Not a generic lambda, for which NVRTC needs -default-device.
struct queue_peaks {
  fw::halo_tile<float, 16, 32, 1> const& tile;

  template <class Queue>
  __device__ void operator()(Queue& queue) const {
    fw::for_each(fw::block{}, fw::shape2{16, 32}, [&](int row, int col) {
      auto const w = fw::window_at<1>(tile, row, col);
      if (laplacian{}(w) < 0) queue.push(w.index());
    });
  }
};

extern "C" __global__ void tiles(float const* pixels, int rows, int cols, fw::index2* peaks,
                                 int room, index_t* total) {
  __shared__ fw::halo_tile<float, 16, 32, 1> tile;
  fw::sampler const src(fw::view2d<float const>{pixels, {rows, cols}}, fw::border::clamp);
  fw::appender const next(fw::view1d{peaks, room}, fw::view1d{total, 1});
  fw::block const all;
  tile.load(src, {blockIdx.y * 16, blockIdx.x * 32});
  fw::appending(all, next, queue_peaks{tile});
  if (tile(-1, -1) < 0) next.push({0, 0});
}

template <class Group>
__device__ void group_calls(Group group, fw::view1d<int> a, fw::view1d<int> b, fw::view1d<int> c) {
  cuda::std::plus<> const plus;
  fw::tabulate(group, a, [](index_t i) { return static_cast<int>(i); });
  fw::fill(group, b, fw::reduce(group, a, 0, plus));
  fw::transform(group, fw::zip(a, b), c, [](int x, int y) { return x ^ y; });
  fw::inclusive_scan(group, c, c, plus);
  fw::exclusive_scan(group, a, b, 1, plus);
  auto const [odd, even] = fw::split(group, a, b, c, fw::is_odd);
  fw::copy(group, odd, a.sub(0, odd.size()));
  auto const [kept, beside] =
      fw::compact(group, fw::zip(a, c), fw::zip(a, c), [](int x, int y) { return x < y; });
  auto const found = fw::where(group, kept, b, fw::equals(2));
  auto const [place, many] = fw::rank(group, found.size() < even.size() + beside.size());
  c[place] = many + static_cast<int>(fw::count(group, a, fw::is_odd));
}

extern "C" __global__ void groups(int* items, int size) {
  __shared__ int scratch[2][256];
  fw::view1d<int> const a{items, size};
  group_calls(fw::block{}, a, {scratch[0], size}, {scratch[1], size});
  group_calls(fw::warp{}, a, {scratch[0], size}, {scratch[1], size});
}
