#include <furrow/compact.cuh>

#include "compact/cases.cuh"
#include "support/views.cuh"

namespace bench::compact_in_place_workloads {
namespace {

template <class T>
void compact_in_place(trial& t) {
  auto const job = make_selection(t, batch<T>{});
  t.before_each_call([&] { copy_plane(job.in, job.out); });

  fw::gpu const ex{stream()};
  auto const items = view_of(job.out);
  auto const total = view_of(job.total);
  auto const test = [] __device__(T item) { return is_kept{}(item); };
  t.time("furrow", [&] { fw::compact_async(ex, items, items, total, test); });
  t.time("cub", [&] { cub_select_in_place(job); });
}

template <class... T>
void add_types() {
  (add("compact/" + name_of<T>() + "/in_place", compact_in_place<T>), ...);
}

registration const workloads{add_types<u8, u16, u32, f32, u64>};

}  // namespace
}  // namespace bench::compact_in_place_workloads
