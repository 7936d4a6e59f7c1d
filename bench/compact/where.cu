#include <furrow/compact.cuh>

#include "compact/peers.cuh"
#include "compact/reference.cuh"
#include "support/views.cuh"
#include "support/workload.cuh"

namespace bench::compact_where_workloads {
namespace {

/// The indices of the white pixels of a random image: one in 256.
template <layout Layout>
void where(trial& t) {
  auto const in = reference::random<u8>(t, gibibyte_of<u8>(Layout));
  auto const expected = reference::copy_if<index_t>(
      t, in.size(), [] __device__(index_t i) { return i; },
      [=] __device__(index_t i) { return is_white{}(in(i / in.cols, i % in.cols)); });
  auto const out = t.output(expected);
  auto const found = t.scalar_output(expected.size());
  t.moves(in.bytes() + out.bytes());

  fw::gpu const ex{stream()};
  auto const from = view_of<Layout>(in);
  auto const to = view_of(out);
  auto const total = view_of(found);
  auto const test = [] __device__(u8 pixel) { return is_white{}(pixel); };
  t.time("furrow", [&] { fw::where_async(ex, from, to, total, test); });

  scratch const temporary{t.allocate<char>(scratch_extent)};
  t.time("cub", [&] { cub_where(in, out, found, temporary); });
}

void add_workloads() {
  add("where/u8/dense", where<layout::dense>);
  add("where/u8/pitched", where<layout::pitched>);
}

registration const workloads{add_workloads};

}  // namespace
}  // namespace bench::compact_where_workloads
