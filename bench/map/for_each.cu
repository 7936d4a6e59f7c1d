#include <furrow/launch.cuh>

#include "map/mapping.cuh"
#include "map/peers.cuh"
#include "support/views.cuh"
#include "support/workload.cuh"

namespace bench::map_for_each_workloads {
namespace {

template <class T>
void for_each(trial& t) {
  auto const job = make_mapping<T>(t, gibibyte_of<T>(), affine{});

  fw::gpu const ex{stream()};
  auto const from = view_of(job.in);
  auto const to = view_of(job.out);
  auto const f = [=] __device__(index_t i) { to[i] = affine{}(from[i]); };
  t.time("furrow", [&] { fw::for_each(ex, to.size(), f); });
  t.time("cub", [&] { cub_for_each(job.in, job.out); });
}

void add_workloads() {
  add("for_each/u8", for_each<u8>);
  add("for_each/f32", for_each<f32>);
}

registration const workloads{add_workloads};

}  // namespace
}  // namespace bench::map_for_each_workloads
