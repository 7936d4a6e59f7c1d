#include <furrow/stencil.cuh>

#include "support/by_hand.cuh"
#include "support/reference.cuh"
#include "support/views.cuh"
#include "support/workload.cuh"

namespace bench::stencil_sample_workloads {
namespace {

constexpr int side = 8192;

__device__ u8 clamped(plane<u8> image, int row, int col) {
  return image(min(max(row, 0), side - 1), min(max(col, 0), side - 1));
}

/// The offsets of `pattern` in device memory, as x = col and y = row.
plane<int2> device_offsets(trial& t, fw::pattern const& pattern) {
  auto const offsets = t.allocate<int2>({1, static_cast<index_t>(pattern.size())});
  for (int k = 0; k < offsets.cols; ++k) {
    store(offsets.columns(k, 1),
          int2{static_cast<int>(pattern[k].col), static_cast<int>(pattern[k].row)});
  }
  return offsets;
}

void sample_image(trial& t, fw::pattern const& pattern) {
  auto const in = reference::random<u8>(t, {side, side});
  auto const offsets = device_offsets(t, pattern);
  auto const taps = static_cast<int>(offsets.cols);
  auto const tap = [=] __device__(int row, int col, int k) {
    auto const offset = __ldg(offsets.data + k);
    return clamped(in, row + offset.y, col + offset.x);
  };
  auto const expected = [=] __device__(index_t row, index_t col) {
    return tap(static_cast<int>(row), static_cast<int>(col) / taps, static_cast<int>(col) % taps);
  };
  auto const out = t.output(reference::tabulate<u8>(t, {side, side * taps}, expected));
  t.moves(in.bytes() + out.bytes());

  fw::gpu const ex{stream()};
  auto const source = fw::sampler(view_of<layout::pitched>(in), fw::border::clamp);
  auto const to = view_of<layout::pitched>(out);
  t.time("furrow", [&] { fw::sample(ex, source, to, pattern); });

  auto const all_taps = [=] __device__(int row, int col) {
    for (int k = 0; k < taps; ++k) out(row, col * taps + k) = tap(row, col, k);
  };
  t.time("by hand", [&] { by_hand(in.shape(), all_taps); });
}

void add_workloads() {
  using fw::pattern;
  add("sample/u8/rings8", [](trial& t) { sample_image(t, pattern::rings({0, 1}, 4)); });
  add("sample/u8/rings32", [](trial& t) { sample_image(t, pattern::rings({0, 1, 2, 3}, 8)); });
  add("sample/u8/rings64",
      [](trial& t) { sample_image(t, pattern::rings({0, 1, 2, 3, 4, 5, 6, 7}, 8)); });
  add("sample/u8/box9", [](trial& t) { sample_image(t, pattern::box(1)); });
  add("sample/u8/box25", [](trial& t) { sample_image(t, pattern::box(2)); });
}

registration const workloads{add_workloads};

}  // namespace
}  // namespace bench::stencil_sample_workloads
