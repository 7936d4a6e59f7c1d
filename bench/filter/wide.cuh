// Filters whose size is a run-time value, each beside a plain kernel, for any pixel type and shape.
#pragma once

#include <cmath>
#include <furrow/filter.cuh>
#include <vector>

#include "filter/frames.cuh"
#include "support/views.cuh"

namespace bench {

/// What the plain kernels compute from read(drow, dcol).
namespace plain {

/// Of a box whose first offsets are -radius.
struct weighted {
  f32 const* weights;
  int2 radius;

  __device__ f32 operator()(auto read) const {
    f32 sum = 0;
    f32 const* weight = weights;
    for (int y = -radius.y; y <= radius.y; ++y) {
      for (int x = -radius.x; x <= radius.x; ++x) sum += *weight++ * read(y, x);
    }
    return sum;
  }
};

struct least {
  int2 radius;
  bool round = false;

  __device__ f32 operator()(auto read) const {
    f32 found = INFINITY;
    for (int y = -radius.y; y <= radius.y; ++y) {
      int const side =
          round ? static_cast<int>(sqrt(1.0 * (radius.x * radius.x - y * y))) : radius.x;
      for (int x = -side; x <= side; ++x) found = fminf(found, read(y, x));
    }
    return found;
  }
};

/// Of whole numbers up to 255, a bit at a time.
struct median {
  int radius;

  __device__ f32 operator()(auto read) const {
    int const side = 2 * radius + 1;
    int found = 0;
    for (int bit = 128; bit >= 1; bit /= 2) {
      int below = 0;
      for (int y = -radius; y <= radius; ++y) {
        for (int x = -radius; x <= radius; ++x)
          below += read(y, x) < static_cast<f32>(found + bit) ? 1 : 0;
      }
      if (below <= side * side / 2) found += bit;
    }
    return static_cast<f32>(found);
  }
};

struct binary_pattern {
  __device__ f32 operator()(auto read) const {
    constexpr double side = 0.70711 * 0.29289;
    constexpr double corner = 0.70711 * 0.70711;
    constexpr int rows[] = {0, -1, -1, -1, 0, 1, 1, 1};
    constexpr int cols[] = {1, 1, 0, -1, -1, -1, 0, 1};
    f32 const centre = read(0, 0);
    int code = 0;
#pragma unroll
    for (int j = 0; j < 8; ++j) {
      double above = read(rows[j], cols[j]) - centre;
      if (j % 2 != 0)
        above = corner * above + side * (read(rows[j], 0) + read(0, cols[j]) - 2 * centre);
      if (above >= 0) code |= 1 << j;
    }
    return static_cast<f32>(code);
  }
};

}  // namespace plain

template <class T>
struct wide_filters : frames<channel_of<T>> {
  /// Sums in another order may round to the next integer, or the next half float.
  static constexpr f32 rounding = std::is_same_v<channel_of<T>, f32> ? 0.01F : 1;

  wide_filters(trial& of, extent shape, f32 allowed = 0)
      : frames<channel_of<T>>(of, shape, pixel_traits<T>::count, allowed) {}

  /// Times call(executor, sampler, output view).
  template <class Call>
  void time_furrow(Call call) const {
    fw::gpu const ex{stream()};
    auto const src =
        fw::sampler(view_of<layout::pitched>(this->in.template pixels<T>()), fw::border::clamp);
    auto const to = view_of<layout::pitched>(this->out.template pixels<T>());
    this->time("furrow", [&] { call(ex, src, to); });
  }

  f32 const* on_device(std::vector<f32> const& weights) const {
    auto const held = this->t.template allocate<f32>({1, std::ssize(weights)});
    copy_bytes(weights.data(), held.data, held.bytes());
    synchronize();
    return held.data;
  }

  void by_hand_separably(std::vector<f32> const& weights) const {
    auto const radius = static_cast<int>(weights.size() / 2);
    f32 const* const held = on_device(weights);
    this->by_hand_twice(plain::weighted{held, {radius, 0}}, plain::weighted{held, {0, radius}});
  }

  static void gaussian(trial& t, extent shape, double sigma) {
    wide_filters const job(t, shape, rounding);
    auto const radius = static_cast<int>(std::lround(4 * sigma));
    std::vector<f32> bell;
    double total = 0;
    for (int i = -radius; i <= radius; ++i) {
      total += bell.emplace_back(std::exp(-0.5 * i * i / (sigma * sigma)));
    }
    for (f32& weight : bell) weight /= static_cast<f32>(total);
    job.by_hand_separably(bell);
    job.time_furrow([&](auto ex, auto src, auto to) { fw::gaussian(ex, src, to, sigma); });
  }

  static void box_mean(trial& t, extent shape, int side) {
    wide_filters const job(t, shape, rounding);
    job.by_hand_separably(std::vector(static_cast<std::size_t>(side), 1 / static_cast<f32>(side)));
    job.time_furrow([&](auto ex, auto src, auto to) { fw::box_mean(ex, src, to, {side, side}); });
  }

  static void correlate(trial& t, extent shape, int side) {
    wide_filters const job(t, shape, rounding);
    std::vector<f32> weights(static_cast<std::size_t>(side * side));
    for (int i = 0; f32& weight : weights) {
      weight = static_cast<f32>(1 + i++ % 3) / static_cast<f32>(3 * side * side);
    }
    job.by_hand(plain::weighted{job.on_device(weights), {side / 2, side / 2}});
    fw::view2d<f32 const, fw::host> const view{weights.data(), {side, side}};
    job.time_furrow([&](auto ex, auto src, auto to) { fw::correlate(ex, src, to, view); });
  }

  static void erode_by_box(trial& t, extent shape, int side) {
    wide_filters const job(t, shape);
    job.by_hand_twice(plain::least{{side / 2, 0}}, plain::least{{0, side / 2}});
    auto const box = fw::footprint::box(side / 2);
    job.time_furrow([&](auto ex, auto src, auto to) { fw::erode(ex, src, to, box); });
  }

  /// By hand a wide disk takes too long to repeat, so its peer is a copy.
  template <class Shape>
  static void erode_by_disk(trial& t, extent shape, int radius) {
    wide_filters const job(t, shape);
    bool const small = radius <= 7;
    job.by_hand(plain::least{{radius, radius}, true}, small);
    if (!small) t.time_unverified("a copy", [&] { copy_plane(job.in.channels, job.out.channels); });
    auto const disk = Shape::disk(radius);
    job.time_furrow([&](auto ex, auto src, auto to) { fw::erode(ex, src, to, disk); });
  }

  template <int R>
  static void median(trial& t, extent shape) {
    wide_filters const job(t, shape);
    job.by_hand(plain::median{R});
    job.time_furrow([](auto ex, auto src, auto to) { fw::median<R>(ex, src, to); });
  }

  static void lbp(trial& t, extent shape) {
    wide_filters const job(t, shape);
    job.by_hand(plain::binary_pattern{});
    job.time_furrow([](auto ex, auto src, auto to) { fw::lbp(ex, src, to); });
  }
};

}  // namespace bench
