#include <furrow/launch.cuh>

#include "map/cases.cuh"
#include "map/mapping.cuh"
#include "map/peers.cuh"
#include "support/by_hand.cuh"
#include "support/reference.cuh"
#include "support/views.cuh"

namespace bench::map_transform_workloads {
namespace {

template <class In, class F, class Out, layout Layout>
void transform(trial& t, items<Out, Layout> which) {
  auto const job = make_mapping<In, Out>(t, which.shape, F{});

  fw::gpu const ex{stream()};
  auto const from = view_of<Layout>(job.in);
  auto const to = view_of<Layout>(job.out);
  auto const f = [] __device__(In x) { return F{}(x); };
  t.time("furrow", [&] { fw::transform(ex, from, to, f); });
  t.time("by hand", [&] { assign_by_hand(job.out, mapped<In, F>{job.in, {}}); });
  if constexpr (Layout == layout::dense)
    t.time("cub", [&] { cub_transform(F{}, job.out, job.in); });
}

template <class T, layout Layout>
void transform_zip(trial& t, items<T, Layout> which) {
  auto const a = reference::random<T>(t, which.shape, 1);
  auto const b = reference::random<T>(t, which.shape, 2);
  auto const expected = [=] __device__(index_t row, index_t col) {
    return sum{}(a(row, col), b(row, col));
  };
  auto const out = t.output(reference::tabulate<T>(t, which.shape, expected));
  t.moves(a.bytes() + b.bytes() + out.bytes());

  fw::gpu const ex{stream()};
  auto const from = fw::zip(view_of<Layout>(a), view_of<Layout>(b));
  auto const to = view_of<Layout>(out);
  auto const f = [] __device__(T x, T y) { return sum{}(x, y); };
  t.time("furrow", [&] { fw::transform(ex, from, to, f); });
  t.time("by hand", [&] { assign_by_hand(out, expected); });
  if constexpr (Layout == layout::dense) t.time("cub", [&] { cub_transform(sum{}, out, a, b); });
}

void add_workloads() {
  add_element_sizes("transform", [](trial& t, auto which) {
    transform<typename decltype(which)::type, affine>(t, which);
  });
  add_layouts<u8, f32>("transform/zip", [](trial& t, auto which) { transform_zip(t, which); });
  add_layouts<f32>("transform/u8_to",
                   [](trial& t, auto which) { transform<u8, to_unit_range>(t, which); });
}

registration const workloads{add_workloads};

}  // namespace
}  // namespace bench::map_transform_workloads
