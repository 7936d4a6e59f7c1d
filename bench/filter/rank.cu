#include <furrow/filter.cuh>

#include "filter/compiled.cuh"
#include "filter/image.cuh"

namespace bench::filter_rank_workloads {
namespace {

template <int R>
struct brightest {
  template <class Window>
  __device__ u8 operator()(Window w) const {
    int most = 0;
#pragma unroll
    for (int row = -R; row <= R; ++row) {
      int line = 0;
#pragma unroll
      for (int col = -R; col <= R; ++col) line = max(line, w(row, col));
      most = max(most, line);
    }
    return static_cast<u8>(most);
  }
};

template <int R, bool OwnLambda>
void dilate(trial& t) {
  filtering<u8> const job(t, brightest<R>{});
  if constexpr (OwnLambda) {
    auto const own = [] __device__(fw::window<u8, R> w) { return brightest<R>{}(w); };
    job.time_furrow([&](auto ex, auto src, auto out) { fw::stencil<R>(ex, src, out, own); });
  } else {
    auto const box = fw::pattern::box(R);
    job.time_furrow([&](auto ex, auto src, auto out) { fw::dilate(ex, src, out, box); });
  }
  job.time_by_hand(brightest<R>{});
  job.time(npp::dilate(job.in, job.out, 2 * R + 1));
}

/// Selection sort, as far as the middle.
template <int R>
struct middle {
  __device__ u8 operator()(around<u8> w) const {
    constexpr int side = 2 * R + 1;
    int values[side * side];
#pragma unroll
    for (int i = 0; i < side * side; ++i) values[i] = w(i / side - R, i % side - R);
#pragma unroll
    for (int i = 0; i <= side * side / 2; ++i) {
#pragma unroll
      for (int j = i + 1; j < side * side; ++j) {
        int const low = min(values[i], values[j]);
        values[j] = max(values[i], values[j]);
        values[i] = low;
      }
    }
    return static_cast<u8>(values[side * side / 2]);
  }
};

template <int R>
void median(trial& t) {
  filtering<u8> const job(t, middle<R>{});
  job.time_furrow([](auto ex, auto src, auto out) { compiled::median(ex, src, out, R); });
  job.time_by_hand(middle<R>{});
  job.time(npp::median(t, job.in, job.out, 2 * R + 1));
}

struct binary_pattern {
  __device__ u8 operator()(around<u8> w) const {
    constexpr int side = 868'663;      // 0.70711 * 0.29289, of 2^22
    constexpr int corner = 2'097'171;  // 0.70711 * 0.70711
    constexpr int rows[] = {0, -1, -1, -1, 0, 1, 1, 1};
    constexpr int cols[] = {1, 1, 0, -1, -1, -1, 0, 1};
    int const centre = w(0, 0);
    unsigned code = 0;
#pragma unroll
    for (int j = 0; j < 8; ++j) {
      int above = w(rows[j], cols[j]) - centre;
      if (j % 2 != 0) above = corner * above + side * (w(rows[j], 0) + w(0, cols[j]) - 2 * centre);
      if (above >= 0) code |= 1U << j;
    }
    return static_cast<u8>(code);
  }
};

void lbp(trial& t) {
  filtering<u8> const job(t, binary_pattern{});
  job.time_furrow([](auto ex, auto src, auto out) { compiled::lbp(ex, src, out); });
  job.time_by_hand(binary_pattern{});
}

template <int R>
void add_squares() {
  add("stencil/u8/max" + square_name(R), dilate<R, true>);
  add("dilate/u8/" + square_name(R), dilate<R, false>);
  add("median/u8/" + square_name(R), median<R>);
}

void add_workloads() {
  add_squares<1>();
  add_squares<2>();
  add("lbp/u8/8", lbp);
}

registration const workloads{add_workloads};

}  // namespace
}  // namespace bench::filter_rank_workloads
