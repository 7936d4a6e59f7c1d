#include <cmath>

#include "filter/compiled.cuh"
#include "filter/image.cuh"

namespace bench::filter_correlate_workloads {
namespace {

template <class T>
__device__ T rounded(f32 sum) {
  if constexpr (std::is_same_v<T, u8>) {
    return static_cast<u8>(min(max(__float2int_rn(sum), 0), 255));
  } else {
    return sum;
  }
}

/// Small whole weights, so that every order of summation and every rounding gives the same result.
template <class T, int R>
struct weighted {
  static constexpr int side = 2 * R + 1;
  f32 at[side][side] = {};

  weighted() {
    constexpr f32 values[] = {1, -2, 2, -1};
    for (int i = 0; i <= side * side / 2; ++i) {
      at[i / side][i % side] = at[side - 1 - i / side][side - 1 - i % side] = values[i % 4];
    }
  }

  template <class Window>
  __device__ T operator()(Window w) const {
    f32 sum = 0;
#pragma unroll
    for (int row = -R; row <= R; ++row) {
#pragma unroll
      for (int col = -R; col <= R; ++col) sum += at[R + row][R + col] * w(row, col);
    }
    return rounded<T>(sum);
  }
};

template <class T, int R, bool OwnLambda>
void correlate(trial& t) {
  weighted<T, R> const weights;
  filtering<T> const job(t, weights);
  if constexpr (OwnLambda) {
    auto const own = [weights] __device__(fw::window<T, R> w) { return weights(w); };
    job.time_furrow([&](auto ex, auto src, auto out) { fw::stencil<R>(ex, src, out, own); });
  } else {
    fw::view2d<f32 const, fw::host> const view{weights.at[0], {weights.side, weights.side}};
    job.time_furrow([&](auto ex, auto src, auto out) { compiled::correlate(ex, src, out, view); });
  }
  job.time_by_hand(weights);

  auto const on_device = t.allocate<f32>({1, weights.side * weights.side});
  copy_bytes(weights.at, on_device.data, on_device.bytes());
  job.time(npp::correlate(job.in, job.out, on_device, weights.side));
}

struct blur {
  static constexpr double sigma = 0.5;
  f32 at[5] = {};

  blur() {
    auto const bell = [](int i) { return std::exp(-0.5 * i * i / (sigma * sigma)); };
    for (int i = -2; i <= 2; ++i) {
      at[2 + i] = static_cast<f32>(bell(i) / (1 + 2 * bell(1) + 2 * bell(2)));
    }
  }

  __device__ u8 operator()(around<u8> w) const {
    f32 sum = 0;
#pragma unroll
    for (int row = -2; row <= 2; ++row) {
      f32 line = 0;
#pragma unroll
      for (int col = -2; col <= 2; ++col) line = fmaf(at[2 + col], w(row, col), line);
      sum = fmaf(at[2 + row], line, sum);
    }
    return rounded<u8>(sum);
  }
};

void gaussian(trial& t) {
  filtering<u8> const job(t, blur{});
  job.time_furrow(
      [](auto ex, auto src, auto out) { compiled::gaussian(ex, src, out, blur::sigma); });
  job.time_by_hand(blur{});
  for (auto const& [name, call] : npp::gaussian5(job.in, job.out)) t.time_unverified(name, call);
}

template <class T, int... R>
void add_correlations() {
  (add("correlate/" + name_of<T>() + "/" + square_name(R), correlate<T, R, false>), ...);
}

template <int... R>
void add_own_lambdas() {
  (add("stencil/f32/sum" + square_name(R), correlate<f32, R, true>), ...);
}

void add_workloads() {
  add_own_lambdas<1, 2, 3>();
  add_correlations<f32, 1, 2, 3, 4, 7>();
  add_correlations<u8, 1, 2>();
  add("gaussian/u8/5x5", gaussian);
}

registration const workloads{add_workloads};

}  // namespace
}  // namespace bench::filter_correlate_workloads
