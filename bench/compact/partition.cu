#include <furrow/compact.cuh>

#include "compact/cases.cuh"
#include "support/views.cuh"

namespace bench::compact_partition_workloads {
namespace {

template <class T>
void partition(trial& t) {
  auto const job = make_selection(t, batch<T>{}, {1, gibibyte + scratch_extent.cols});
  auto const rejected = reference::rejected(t, job.in);
  t.expect(job.out.columns(job.in.cols - rejected.cols, rejected.cols), rejected);
  t.moves(2 * job.in.bytes());

  fw::gpu const ex{stream()};
  auto const from = view_of(job.in);
  auto const to = view_of(job.out);
  auto const total = view_of(job.total);
  auto const test = [] __device__(T item) { return is_kept{}(item); };
  t.time("furrow", [&] { fw::partition_async(ex, from, to, total, test); });

  t.before_each_call([&] { copy_plane(job.in, job.out); });  // Thrust works in place
  t.time("thrust", [&] { return thrust_partition(job); }, into(job.total));
}

void add_workloads() {
  add("partition/u8", partition<u8>);
  add("partition/u32", partition<u32>);
}

registration const workloads{add_workloads};

}  // namespace
}  // namespace bench::compact_partition_workloads
