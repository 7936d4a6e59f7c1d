// A pipeline is written once, as a function of a way to run its stages: as lazy views, or as a call
// for each. The calls' result is what the lazy views must give.
#pragma once

#include <furrow/filter.cuh>
#include <string>
#include <vector>

#include "compose/steps.cuh"

namespace bench {

/// The sizes of the bars, and three that nothing was tuned to.
inline std::vector<form> pictures() {
  return {{"8192x8192", {8192, 8192}}, {"7680x4320", {4320, 7680}},
          {"2560x1536", {1536, 2560}}, {"4095x4097_odd", {4097, 4095}, true},
          {"640x480", {480, 640}},     {"narrow", {1 << 17, 90}}};
}

inline void add_pictures(std::string const& name, void (*run)(trial&, form const&)) {
  for (form const& each : pictures()) {
    add("pipeline/" + name + "/" + each.name, [=](trial& t) { run(t, each); });
  }
}

struct as_lazy_views {
  template <class T, int RowR, int ColR = RowR, class Src, class F>
  auto stencil(Src const& src, F f) {
    return fw::lazy::stencil<T, RowR, ColR>(src, f);
  }
  template <class T, class In, class F>
  auto transform(In const& in, F f) {
    return fw::lazy::transform<T>(in, f);
  }
  template <class T, class Src>
  auto gaussian(Src const& src, double sigma) {
    return fw::lazy::gaussian<T>(src, sigma);
  }
  template <class T, class Src>
  auto box_mean(Src const& src, index_t side) {
    return fw::lazy::box_mean<T>(src, {side, side});
  }
  template <class T, class Src>
  auto erode(Src const& src, index_t radius) {
    return fw::lazy::erode<T>(src, fw::pattern::box(radius));
  }
  template <class T, class Src>
  auto median(Src const& src) {
    return fw::lazy::median<T, 1>(src);
  }
  template <class In>
  auto doubled(In const& in, fw::shape2 shape) {
    return fw::lazy::repeat(in, {2, 2}).sub({0, 0, shape.rows, shape.cols});
  }
};

/// Each stage has an array of its own, which the first run allocates.
class as_calls {
 public:
  as_calls(trial& t, bool odd) : t_(t), odd_(odd) {}

  void restart() { next_ = 0; }
  template <class T>
  [[nodiscard]] plane<T> last() const {
    plane<u8> const& bytes = arrays_.back();
    return {reinterpret_cast<T*>(bytes.data), bytes.rows, bytes.cols, bytes.pitch};
  }

  template <class T, int RowR, int ColR = RowR, class Src, class F>
  auto stencil(Src const& src, F f) {
    return filled<T>(src.shape(), [&](auto out) { fw::stencil<RowR, ColR>(ex_, src, out, f); });
  }
  template <class T, class In, class F>
  auto transform(In const& in, F f) {
    return filled<T>(in.shape(), [&](auto out) { fw::transform(ex_, in, out, f); });
  }
  template <class T, class Src>
  auto gaussian(Src const& src, double sigma) {
    return filled<T>(src.shape(), [&](auto out) { fw::gaussian(ex_, src, out, sigma); });
  }
  template <class T, class Src>
  auto box_mean(Src const& src, index_t side) {
    return filled<T>(src.shape(), [&](auto out) { fw::box_mean(ex_, src, out, {side, side}); });
  }
  template <class T, class Src>
  auto erode(Src const& src, index_t radius) {
    return filled<T>(src.shape(),
                     [&](auto out) { fw::erode(ex_, src, out, fw::pattern::box(radius)); });
  }
  template <class T, class Src>
  auto median(Src const& src) {
    return filled<T>(src.shape(), [&](auto out) { fw::median<1>(ex_, src, out); });
  }
  template <class T>
  auto doubled(fw::view2d<T> in, fw::shape2 shape) {
    return filled<T>(shape, [&](auto out) { fw::tabulate(ex_, out, at_half<T>{in}); });
  }

  template <class T>
  struct at_half {
    fw::view2d<T> in;
    __device__ T operator()(index_t row, index_t col) const { return in(row >> 1, col >> 1); }
  };

 private:
  template <class T, class Fill>
  fw::view2d<T> filled(fw::shape2 shape, Fill fill) {
    if (next_ == arrays_.size()) {
      plane<T> const made = place<T>(t_, {"", {shape.rows, shape.cols}, odd_});
      arrays_.push_back({reinterpret_cast<u8*>(made.data), made.rows, made.cols, made.pitch});
    }
    plane<u8> const& bytes = arrays_[next_++];
    fw::view2d<T> const out =
        image_of(plane<T>{reinterpret_cast<T*>(bytes.data), bytes.rows, bytes.cols, bytes.pitch});
    fill(out);
    return out;
  }

  trial& t_;
  bool odd_;
  fw::gpu ex_{stream()};
  std::vector<plane<u8>> arrays_;
  std::size_t next_ = 0;
};

/// Times pipeline(way, image) both ways, from a random image of Ts into an array.
template <class T, class Pipeline>
void time_pipeline(trial& t, form const& how) {
  auto const in = random_input<T>(t, how);
  auto const image = image_of(in);
  as_calls calls(t, how.odd);
  using result = typename decltype(Pipeline{}(calls, image))::value_type;
  Pipeline{}(calls, image);
  plane<result> const expected = calls.last<result>();
  auto const out = place<result>(t, {"", expected.shape(), how.odd});
  t.expect(out, expected);
  t.moves(in.bytes() + out.bytes());

  fw::gpu const ex{stream()};
  auto const to = image_of(out);
  t.time("furrow", [&] {
    as_lazy_views lazily;
    fw::copy(ex, Pipeline{}(lazily, image), to);
  });
  t.time_unverified("calls", [&] {
    calls.restart();
    Pipeline{}(calls, image);
  });
}

/// A weight for each tap, all different, so that neighbouring pixels share no arithmetic.
template <int R>
struct weighed {
  template <class Window>
  __device__ f32 operator()(Window w) const {
    f32 sum = 0;
#pragma unroll
    for (int r = -R; r <= R; ++r) {
#pragma unroll
      for (int c = -R; c <= R; ++c) sum = fmaf(weight(r, c), w(r, c), sum);
    }
    return sum;
  }

  __host__ __device__ static constexpr f32 weight(int r, int c) {
    return static_cast<f32>((r + R) * (2 * R + 1) + c + R + 1) / 256;
  }
};

}  // namespace bench
