#include <furrow/compact.cuh>

#include "compact/peers.cuh"
#include "compact/reference.cuh"
#include "support/views.cuh"
#include "support/workload.cuh"

namespace bench::compact_count_workloads {
namespace {

template <class T>
void count(trial& t) {
  auto const in = reference::random<T>(t, gibibyte_of<T>());
  auto const kept = t.scalar_output(reference::kept(t, in).size());
  t.moves(in.bytes());

  fw::gpu const ex{stream()};
  auto const from = view_of(in);
  auto const total = view_of(kept);
  auto const test = [] __device__(T item) { return is_kept{}(item); };
  t.time("furrow", [&] { fw::count_async(ex, from, total, test); });

  scratch const temporary{t.allocate<char>(scratch_extent)};
  t.time("cub", [&] { cub_count(in, kept, temporary); });
}

void add_workloads() {
  add("count/u8", count<u8>);
  add("count/u32", count<u32>);
}

registration const workloads{add_workloads};

}  // namespace
}  // namespace bench::compact_count_workloads
