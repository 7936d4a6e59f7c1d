// Harris corners, with a stage for each line of the paper, and with as few stages as can be.
#include <furrow/compact.cuh>

#include "pipelines/ways.cuh"

namespace bench::pipelines_corners_workloads {
namespace {

using window = fw::window<f32, 1>;

struct slope_across {
  __device__ f32 operator()(window w) const {
    return (w(-1, 1) - w(-1, -1) + 2 * (w(0, 1) - w(0, -1)) + w(1, 1) - w(1, -1)) / 1024;
  }
};

struct slope_down {
  __device__ f32 operator()(window w) const {
    return (w(1, -1) - w(-1, -1) + 2 * (w(1, 0) - w(-1, 0)) + w(1, 1) - w(-1, 1)) / 1024;
  }
};

struct squared {
  __device__ f32 operator()(f32 x) const { return x * x; }
};

struct product {
  __device__ f32 operator()(f32 x, f32 y) const { return x * y; }
};

struct sum_of_nine {
  __device__ f32 operator()(window w) const {
    return w(-1, -1) + w(-1, 0) + w(-1, 1) + w(0, -1) + w(0, 0) + w(0, 1) + w(1, -1) + w(1, 0) +
           w(1, 1);
  }
};

struct response {
  __device__ f32 operator()(f32 xx, f32 yy, f32 xy) const {
    return fmaf(-0.04F * (xx + yy), xx + yy, fmaf(xx, yy, -(xy * xy)));
  }
};

struct harris {
  template <class Way>
  auto operator()(Way& way, fw::view2d<f32> image) const {
    auto const x = way.template stencil<f32, 1>(clamped(image), slope_across{});
    auto const y = way.template stencil<f32, 1>(clamped(image), slope_down{});
    auto const summed = [&](auto const& products) {
      return way.template stencil<f32, 1>(clamped(products), sum_of_nine{});
    };
    auto const xx = summed(way.template transform<f32>(x, squared{}));
    auto const yy = summed(way.template transform<f32>(y, squared{}));
    auto const xy = summed(way.template transform<f32>(fw::zip(x, y), product{}));
    return way.template transform<f32>(fw::zip(xx, yy, xy), response{});
  }
};

struct gradient {
  __device__ float2 operator()(window w) const { return {slope_across{}(w), slope_down{}(w)}; }
};

struct response_of_gradients {
  __device__ f32 operator()(fw::window<float2, 1> w) const {
    float3 sums{};
#pragma unroll
    for (int k = 0; k < 9; ++k) {
      float2 const g = w(k / 3 - 1, k % 3 - 1);
      sums = {fmaf(g.x, g.x, sums.x), fmaf(g.y, g.y, sums.y), fmaf(g.x, g.y, sums.z)};
    }
    return response{}(sums.x, sums.y, sums.z);
  }
};

struct harris_in_two {
  template <class Way>
  auto operator()(Way& way, fw::view2d<f32> image) const {
    auto const gradients = way.template stencil<float2, 1>(clamped(image), gradient{});
    return way.template stencil<f32, 1>(clamped(gradients), response_of_gradients{});
  }
};

/// The score of a pixel that is above a threshold and above its neighbours, and otherwise 0.
struct peak {
  __device__ f32 operator()(window w) const {
    f32 around = 1;
#pragma unroll
    for (int k = 0; k < 9; ++k) around = k == 4 ? around : fmaxf(around, w(k / 3 - 1, k % 3 - 1));
    return w(0, 0) > around ? w(0, 0) : 0;
  }
};

struct is_corner {
  __device__ bool operator()(f32 score, fw::index2 /*at*/) const { return score > 0; }
};

template <class Harris>
void corners(trial& t, form const& how) {
  auto const in = random_input<f32>(t, how);
  fw::gpu const ex{stream()};
  auto const image = image_of(in);
  auto const list = [&](auto& way, plane<f32> scores, plane<fw::index2> places,
                        plane<index_t> total) {
    auto const peaks = way.template stencil<f32, 1>(clamped(Harris{}(way, image)), peak{});
    fw::compact_async(ex, fw::zip(peaks, fw::lazy::indices(image.shape())),
                      fw::zip(view_of(scores), view_of(places)), view_of(total), is_corner{});
  };

  extent const room{1, in.size() / 4};
  auto const scores = t.allocate<f32>(room);
  auto const places = t.allocate<fw::index2>(room);
  auto const total = t.allocate<index_t>({1, 1});
  as_calls calls(t, how.odd);
  list(calls, scores, places, total);
  index_t const found = load(total);
  auto const our_scores = t.output(scores.columns(0, found));
  auto const our_places = t.output(places.columns(0, found));
  auto const our_total = t.output(total);
  t.moves(in.bytes() + our_scores.bytes() + our_places.bytes());
  t.time("furrow", [&] {
    as_lazy_views lazily;
    list(lazily, our_scores, our_places, our_total);
  });
  t.time_unverified("calls", [&] {
    calls.restart();
    list(calls, scores, places, total);
  });
}

void add_workloads() {
  add_pictures("harris", time_pipeline<f32, harris>);
  add_pictures("harris_in_two", time_pipeline<f32, harris_in_two>);
  add_pictures("corners", corners<harris>);
  add_pictures("corners_in_three", corners<harris_in_two>);
}

registration const workloads{add_workloads};

}  // namespace
}  // namespace bench::pipelines_corners_workloads
