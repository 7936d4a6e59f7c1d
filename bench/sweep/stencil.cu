#include <furrow/stencil.cuh>

#include "map/functions.cuh"
#include "support/clamped_around.cuh"
#include "sweep/shapes.cuh"

namespace bench::sweep_stencil_workloads {
namespace {

/// Adds up the 3x3 window, and applies Finish.
template <class T, class Finish>
struct box {
  template <class Window>
  __device__ T operator()(Window w) const {
    T total = w(-1, -1);
#pragma unroll
    for (int i = 1; i < 9; ++i) total = sum{}(total, w(i / 3 - 1, i % 3 - 1));
    return Finish{}(total);
  }
};

template <class T, class Finish>
void window(trial& t, form const& how) {
  auto const in = random_input<T>(t, how);
  auto const expected = [=] __device__(index_t row, index_t col) {
    return box<T, Finish>{}(clamped_around<T>{in, static_cast<int>(row), static_cast<int>(col)});
  };
  auto const out = checked_output<T>(t, how, expected);
  t.moves(in.bytes() + out.bytes());

  fw::gpu const ex{stream()};
  auto const source = fw::sampler(view_of<layout::pitched>(in), fw::border::clamp);
  auto const to = view_of<layout::pitched>(out);
  t.time("furrow", [&] { fw::stencil<1>(ex, source, to, box<T, Finish>{}); });
  time_by_hand(t, out, expected);
}

/// A pattern is a run-time value, for the kernel written by hand as well.
struct tap_list {
  int size = 0;
  int2 at[32] = {};

  explicit tap_list(fw::pattern const& taps) {
    for (auto const tap : taps) at[size++] = {static_cast<int>(tap.col), static_cast<int>(tap.row)};
  }

  template <class T>
  __device__ T read(plane<T> image, index_t row, index_t col, int k) const {
    return clamped_around<T>{image, static_cast<int>(row), static_cast<int>(col)}(at[k].y, at[k].x);
  }
};

template <class T>
void pattern(trial& t, form const& how) {
  auto const disk = fw::pattern::disk(2);
  tap_list const taps{disk};
  auto const in = random_input<T>(t, how);
  auto const expected = [=] __device__(index_t row, index_t col) {
    T total = 0;
    for (int k = 0; k < taps.size; ++k) total = sum{}(total, taps.read(in, row, col, k));
    return total;
  };
  auto const out = checked_output<T>(t, how, expected);
  t.moves(in.bytes() + out.bytes());

  fw::gpu const ex{stream()};
  auto const source = fw::sampler(view_of<layout::pitched>(in), fw::border::clamp);
  auto const to = view_of<layout::pitched>(out);
  auto const f = [] __device__(fw::samples<T> s) {
    T total = 0;
    for (int k = 0; k < s.size(); ++k) total = sum{}(total, s[k]);
    return total;
  };
  t.time("furrow", [&] { fw::stencil(ex, source, to, disk, f); });
  time_by_hand(t, out, expected);
}

template <class T>
void sample(trial& t, form const& how) {
  constexpr int count = 8;
  auto const rings = fw::pattern::rings({0, 1}, count / 2);
  auto const in = random_input<T>(t, how);
  auto const offsets = t.allocate<tap_list>({1, 1});
  store(offsets, tap_list{rings});
  auto const expected = [=] __device__(index_t row, index_t col) {
    return offsets.data->read(in, row, col / count, static_cast<int>(col % count));
  };
  auto const out = checked_output<T>(t, {"", {in.rows, in.cols * count}, how.odd}, expected);
  t.moves(in.bytes() + out.bytes());

  fw::gpu const ex{stream()};
  auto const source = fw::sampler(view_of<layout::pitched>(in), fw::border::clamp);
  auto const to = view_of<layout::pitched>(out);
  t.time("furrow", [&] { fw::sample(ex, source, to, rings); });
  time_by_hand(t, out, expected);
}

template <class... T>
void add_cheap() {
  (add_sweep<T>("stencil", images(), window<T, affine>), ...);
}

void add_workloads() {
  add_cheap<u8, u16, u8x3, f32, u64, u32x3, u32x4>();
  add_sweep<u8>("stencil", {{"51200x51200", {51200, 51200}}}, window<u8, affine>);
  add_sweep<f32>("costly_stencil", images(), window<f32, costly>);
  add_sweep<u8>("pattern", images(), pattern<u8>);
  add_sweep<f32>("pattern", images(), pattern<f32>);
  add_sweep<u8>("sample", images(), sample<u8>);
  add_sweep<f32>("sample", images(), sample<f32>);
}

registration const workloads{add_workloads};

}  // namespace
}  // namespace bench::sweep_stencil_workloads
