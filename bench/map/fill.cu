#include <furrow/launch.cuh>

#include "map/cases.cuh"
#include "map/peers.cuh"
#include "support/by_hand.cuh"
#include "support/reference.cuh"
#include "support/views.cuh"

namespace bench::map_fill_workloads {
namespace {

void runtime_memset(plane<u8> out, u8 value) {
  auto const rows = static_cast<std::size_t>(out.rows);
  check(rows == 1 ? cudaMemsetAsync(out.data, value, out.bytes(), stream())
                  : cudaMemset2DAsync(out.data, out.pitch, value, out.row_bytes(), rows, stream()));
}

template <class T, layout Layout>
void fill(trial& t, items<T, Layout> which) {
  auto const value = from_bits<T>(0x0807060504030201);
  auto const expected = [=] __device__(index_t, index_t) { return value; };
  auto const out = t.output(reference::tabulate<T>(t, which.shape, expected));
  t.moves(out.bytes());

  fw::gpu const ex{stream()};
  auto const to = view_of<Layout>(out);
  t.time("furrow", [&] { fw::fill(ex, to, value); });
  t.time("by hand", [&] { assign_by_hand(out, expected); });
  if constexpr (Layout == layout::dense) {
    t.time("cub", [&] { cub_transform(constant<T>{value}, out); });
  }
  if constexpr (sizeof(T) == 1) t.time("memset", [&] { runtime_memset(out, value); });
}

void add_workloads() {
  add_element_sizes("fill", [](trial& t, auto which) { fill(t, which); });
}

registration const workloads{add_workloads};

}  // namespace
}  // namespace bench::map_fill_workloads
