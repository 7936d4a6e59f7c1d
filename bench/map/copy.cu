#include <furrow/launch.cuh>

#include "map/cases.cuh"
#include "support/reference.cuh"
#include "support/views.cuh"

namespace bench::map_copy_workloads {
namespace {

template <layout Layout, class T>
void time_copies(trial& t, plane<T> in, plane<T> out) {
  t.moves(in.bytes() + out.bytes());

  fw::gpu const ex{stream()};
  auto const from = view_of<Layout>(in);
  auto const to = view_of<Layout>(out);
  t.time("furrow", [&] { fw::copy(ex, from, to); });
  if constexpr (Layout == layout::dense) {
    t.time("memcpy", [&] { copy_plane(in, out); });
  } else {
    t.time("memcpy2D", [&] {
      check(cudaMemcpy2DAsync(out.data, out.pitch, in.data, in.pitch, in.row_bytes(),
                              static_cast<std::size_t>(in.rows), cudaMemcpyDeviceToDevice,
                              stream()));
    });
  }
}

template <class T, layout Layout>
void copy(trial& t, items<T, Layout> which) {
  auto const in = reference::random<T>(t, which.shape);
  time_copies<Layout>(t, in, t.output(in));
}

/// Neither side is aligned, and no shift aligns both.
void copy_odd_offsets(trial& t) {
  auto const shape = gibibyte_of<u8>(layout::pitched);
  auto const width = shape.cols - 3;
  auto const in = reference::random<u8>(t, shape).columns(3, width);
  auto const expected = t.allocate<u8>(shape);
  reference::assign(expected.columns(1, width), in);
  time_copies<layout::pitched>(t, in, t.output(expected).columns(1, width));
}

/// 64 bytes of every 512, over a gibibyte.
void copy_narrow_rows(trial& t) {
  auto const in = reference::random<u8>(t, {gibibyte / 512, 64});
  time_copies<layout::pitched>(t, in, t.output(in));
}

void add_workloads() {
  add_element_sizes("copy", [](trial& t, auto which) { copy(t, which); });
  add("copy/u8/odd_offsets", copy_odd_offsets);
  add("copy/u8/narrow_rows", copy_narrow_rows);
}

registration const workloads{add_workloads};

}  // namespace
}  // namespace bench::map_copy_workloads
