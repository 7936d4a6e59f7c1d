#include <furrow/compact.cuh>

#include "compact/cases.cuh"
#include "support/views.cuh"

namespace bench::compact_split_workloads {
namespace {

/// Moves the items that CUB rejected from the end of `out`, where they lie in reverse, to `no`.
template <class T>
void unreverse(plane<T> out, plane<T> no) {
  reference::assign(no, [=] __device__(index_t, index_t i) { return out.data[out.cols - 1 - i]; });
}

template <class T>
void split(trial& t, batch<T> which) {
  auto const job = make_selection(t, which);
  auto const rejected = reference::rejected(t, job.in);
  auto const rest = t.allocate<T>(job.in.shape());
  t.expect(rest, rejected);
  t.moves(2 * job.in.bytes());

  fw::gpu const ex{stream()};
  auto const from = view_of(job.in);
  auto const yes = view_of(job.out);
  auto const no = view_of(rest);
  auto const total = view_of(job.total);
  auto const test = [] __device__(T item) { return is_kept{}(item); };
  t.time("furrow", [&] { fw::split_async(ex, from, yes, no, total, test); });
  t.time("thrust", [&] { return thrust_partition_copy(job, rest); }, into(job.total));

  // CUB is spared the work of putting its second side in order.
  auto const call_cub = [&] {
    cub_partition(job);
    return job.out;
  };
  t.time("cub", call_cub, [&](plane<T> both) { unreverse(both, rest.columns(0, rejected.cols)); });
}

void add_workloads() {
  add_selections("split", [](trial& t, auto which) { split(t, which); });
}

registration const workloads{add_workloads};

}  // namespace
}  // namespace bench::compact_split_workloads
