#include <furrow/compact.cuh>

#include "compact/cases.cuh"
#include "support/views.cuh"

namespace bench::compact_calls_workloads {
namespace {

// So few items that the cost of the call is most of what is measured.
constexpr batch<u32> few{4096};

void compact_async(trial& t) {
  auto const job = make_selection(t, few);
  t.measure_calls();

  fw::gpu const ex{stream()};
  auto const from = view_of(job.in);
  auto const to = view_of(job.out);
  auto const total = view_of(job.total);
  auto const test = [] __device__(u32 item) { return is_kept{}(item); };
  t.time("furrow", [&] { fw::compact_async(ex, from, to, total, test); });
  t.time("cub", [&] { cub_select(job); });
}

/// Each call waits, and hands its count to the host.
void compact(trial& t) {
  auto const job = make_selection(t, few);
  t.measure_calls();

  fw::gpu const ex{stream()};
  auto const from = view_of(job.in);
  auto const to = view_of(job.out);
  auto const test = [] __device__(u32 item) { return is_kept{}(item); };
  t.time("furrow", [&] { return fw::compact(ex, from, to, test).size(); }, into(job.total));
  t.time("thrust", [&] { return thrust_copy_if(job); }, into(job.total));
}

void add_workloads() {
  add("call/compact_async/4096", compact_async);
  add("call/compact/4096", compact);
}

registration const workloads{add_workloads};

}  // namespace
}  // namespace bench::compact_calls_workloads
