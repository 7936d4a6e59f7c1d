#include <furrow/compact.cuh>

#include "compact/cases.cuh"
#include "support/views.cuh"

namespace bench::compact_compact_workloads {
namespace {

template <class T>
void compact(trial& t, batch<T> which) {
  auto const job = make_selection(t, which);

  fw::gpu const ex{stream()};
  auto const from = view_of(job.in);
  auto const to = view_of(job.out);
  auto const total = view_of(job.total);
  auto const test = [] __device__(T item) { return is_kept{}(item); };
  t.time("furrow", [&] { fw::compact_async(ex, from, to, total, test); });
  t.time("cub", [&] { cub_select(job); });
  t.time("thrust", [&] { return thrust_copy_if(job); }, into(job.total));
}

void add_workloads() {
  add_selections("compact", [](trial& t, auto which) { compact(t, which); });
}

registration const workloads{add_workloads};

}  // namespace
}  // namespace bench::compact_compact_workloads
