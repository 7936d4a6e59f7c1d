// An affine warp of a 4K frame, as a user writes it: by `tabulate` and `linear`.
#include <furrow/stencil.cuh>

#include "filter/frames.cuh"
#include "filter/npp.cuh"
#include "support/views.cuh"
#include "support/workload.cuh"

namespace bench::stencil_warp_workloads {
namespace {

/// Where an output pixel lies in the input.
struct affine {
  f32 x[3];
  f32 y[3];

  __device__ float2 operator()(f32 row, f32 col) const {
    return {x[0] * col + x[1] * row + x[2], y[0] * col + y[1] * row + y[2]};
  }
};

template <class T>
struct warped {
  fw::sampler<T> image;
  affine place;

  __device__ T operator()(fw::index_t row, fw::index_t col) const {
    float2 const at = place(static_cast<f32>(row), static_cast<f32>(col));
    return fw::saturate<T>(image.linear(at.y, at.x));
  }
};

struct bilinear {
  channel_image<u8> image;
  affine place;

  __device__ u8 operator()(index_t row, index_t col) const {
    auto const pixel = static_cast<int>(col) / image.count;
    auto const channel = static_cast<int>(col) % image.count;
    float2 const at = place(static_cast<f32>(row), static_cast<f32>(pixel));
    float2 const low{floorf(at.x), floorf(at.y)};
    auto const along = [&](int drow) {
      auto const read = [&](int dcol) {
        return image(0, channel, static_cast<int>(low.y) + drow, static_cast<int>(low.x) + dcol);
      };
      return read(0) + (at.x - low.x) * (read(1) - read(0));
    };
    return rounded_to<u8>(along(0) + (at.y - low.y) * (along(1) - along(0)));
  }
};

template <class T>
void warp(trial& t, affine const& place) {
  frames<u8> const job(t, uhd, sizeof(T), 1);
  reference::assign(job.expected, bilinear{job.in, place});
  auto const in = job.in.pixels<T>();
  auto const out = job.out.pixels<T>();

  fw::gpu const ex{stream()};
  warped<T> const f{fw::sampler(view_of<layout::pitched>(in), fw::border::clamp), place};
  auto const to = view_of<layout::pitched>(out);
  job.time("furrow", [&] { fw::tabulate(ex, to, f); });
  job.time("by hand", [&] { assign_by_hand(job.out.channels, bilinear{job.in, place}); });
  // NPP leaves alone the pixels that lie outside its input.
  for (auto const& [name, call] : npp::warp(in, out, place.x, place.y))
    t.time_unverified(name, call);
}

template <class T>
void add_warps() {
  // A zoom by a quarter that stays nearly inside the frame, and a turn whose corners leave it.
  add("warp/" + name_of<T>() + "/10deg",
      [](trial& t) { warp<T>(t, {{0.788F, -0.139F, 557.4F}, {0.139F, 0.788F, -37.7F}}); });
  add("warp/" + name_of<T>() + "/30deg",
      [](trial& t) { warp<T>(t, {{0.866F, -0.5F, 797}, {0.5F, 0.866F, -815}}); });
}

void add_workloads() {
  add_warps<u8>();
  add_warps<u8x3>();
}

registration const workloads{add_workloads};

}  // namespace
}  // namespace bench::stencil_warp_workloads
