#include <furrow/compact.cuh>

#include "compact/cases.cuh"
#include "support/views.cuh"

namespace bench::compact_zip_workloads {
namespace {

/// Four arrays of a quarter of a gibibyte each, filtered by the first.
void compact_zip(trial& t) {
  extent const shape{1, gibibyte_of<f32>().cols / 4};
  four_arrays in{};
  four_arrays out{};
  plane<f32> expected{};
  for (std::size_t k = 0; k < in.size(); ++k) {
    in[k] = reference::random<f32>(t, shape, k);
    out[k] = t.allocate<f32>(shape);
    expected = reference::select(t, in[k], in[0]);
    t.expect(out[k], expected);
  }
  auto const kept = t.scalar_output(expected.size());
  t.moves(in.size() * (in[0].bytes() + expected.bytes()));

  fw::gpu const ex{stream()};
  auto const from = fw::zip(view_of(in[0]), view_of(in[1]), view_of(in[2]), view_of(in[3]));
  auto const to = fw::zip(view_of(out[0]), view_of(out[1]), view_of(out[2]), view_of(out[3]));
  auto const total = view_of(kept);
  auto const test = [] __device__(f32 first, f32, f32, f32) { return is_kept{}(first); };
  t.time("furrow", [&] { fw::compact_async(ex, from, to, total, test); });

  scratch const temporary{t.allocate<char>(scratch_extent)};
  t.time("thrust", [&] { return thrust_copy_if(in, out, temporary); }, into(kept));
}

void add_workloads() { add("compact/zip/4xf32", compact_zip); }

registration const workloads{add_workloads};

}  // namespace
}  // namespace bench::compact_zip_workloads
