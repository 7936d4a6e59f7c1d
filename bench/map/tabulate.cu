#include <furrow/launch.cuh>

#include "map/cases.cuh"
#include "map/peers.cuh"
#include "support/by_hand.cuh"
#include "support/reference.cuh"
#include "support/views.cuh"

namespace bench::map_tabulate_workloads {
namespace {

template <class T, layout Layout>
void tabulate(trial& t, items<T, Layout> which) {
  auto const of_index = [] __device__(index_t i) { return ramp<T>{}(i); };
  auto const of_place = [] __device__(index_t row, index_t col) { return ramp<T>{}(row + col); };
  auto const out = t.output(reference::tabulate<T>(t, which.shape, of_place));
  t.moves(out.bytes());

  fw::gpu const ex{stream()};
  auto const to = view_of<Layout>(out);
  if constexpr (Layout == layout::dense) {
    t.time("furrow", [&] { fw::tabulate(ex, to, of_index); });
    t.time("cub", [&] { cub_tabulate(out); });
  } else {
    t.time("furrow", [&] { fw::tabulate(ex, to, of_place); });
  }
  t.time("by hand", [&] { assign_by_hand(out, of_place); });
}

/// Every rounding is spelled out, so that no two kernels fuse the arithmetic differently.
__device__ int escape_time(float cx, float cy) {
  constexpr int limit = 1024;
  float x = 0;
  float y = 0;
  int n = 0;
  for (; n < limit && fmaf(x, x, __fmul_rn(y, y)) <= 4; ++n) {
    auto const next_x = fmaf(x, x, fmaf(-y, y, cx));
    y = fmaf(x + x, y, cy);
    x = next_x;
  }
  return n;
}

/// Uneven, compute-bound work, where the balance between threads decides.
template <index_t Rows, index_t Cols>
void mandelbrot(trial& t) {
  auto const pixel = [] __device__(index_t row, index_t col) {
    return escape_time(fmaf(static_cast<float>(col), 3.0F / Cols, -2.0F),
                       fmaf(static_cast<float>(row), 2.0F / Rows, -1.0F));
  };
  auto const out = t.output(reference::tabulate<int>(t, {Rows, Cols}, pixel));
  t.moves(out.bytes());

  fw::gpu const ex{stream()};
  auto const to = view_of<layout::pitched>(out);
  t.time("furrow", [&] { fw::tabulate(ex, to, pixel); });
  t.time("by hand", [&] { assign_by_hand(out, pixel); });
}

void add_workloads() {
  add_element_sizes("tabulate", [](trial& t, auto which) { tabulate(t, which); });
  add("tabulate/mandelbrot/256Mi", mandelbrot<16384, 16384>);
  add("tabulate/mandelbrot/8Gi", mandelbrot<65536, 131072>);
}

registration const workloads{add_workloads};

}  // namespace
}  // namespace bench::map_tabulate_workloads
