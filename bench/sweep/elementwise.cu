#include <furrow/launch.cuh>
#include <furrow/reduce.cuh>

#include "map/mapping.cuh"
#include "map/peers.cuh"
#include "reduce/peers.cuh"
#include "sweep/shapes.cuh"

namespace bench::sweep_elementwise_workloads {
namespace {

template <class T, class F>
void transform(trial& t, form const& how) {
  auto const in = random_input<T>(t, how);
  mapped<T, F> const expected{in, {}};
  auto const out = checked_output<T>(t, how, expected);
  t.moves(in.bytes() + out.bytes());

  fw::gpu const ex{stream()};
  auto const from = view_of<layout::pitched>(in);
  auto const to = view_of<layout::pitched>(out);
  t.time("furrow", [&] { fw::transform(ex, from, to, F{}); });
  time_by_hand(t, out, expected);
  if (in.rows == 1) t.time("cub", [&] { cub_transform(F{}, out, in); });
}

template <class T>
void tabulate(trial& t, form const& how) {
  auto const f = [] __device__(index_t row, index_t col) { return ramp<T>{}(row + col); };
  auto const out = checked_output<T>(t, how, f);
  t.moves(out.bytes());

  fw::gpu const ex{stream()};
  auto const to = view_of<layout::pitched>(out);
  t.time("furrow", [&] { fw::tabulate(ex, to, f); });
  time_by_hand(t, out, f);
}

template <class T>
void reduce(trial& t, form const& how) {
  auto const in = random_input<T>(t, how);
  auto const out = t.scalar_output(reference::sum<T>(t, in));
  t.moves(in.bytes());

  fw::gpu const ex{stream()};
  auto const from = view_of<layout::pitched>(in);
  auto const to = view_of(out);
  t.time("furrow", [&] { fw::reduce_async(ex, from, to, T{0}, sum{}); });
  scratch const temporary{t.allocate<char>(scratch_extent)};
  t.time("cub", [&] { cub_sum(in, out, temporary); });
}

template <class... T>
void add_cheap() {
  (add_sweep<T>("transform", lines_and_images<T>(), transform<T, affine>), ...);
}

void add_workloads() {
  add_cheap<u8, u16, u8x3, f32, u64, u32x3, u32x4>();
  add_sweep<u8>("costly", images(), transform<u8, costly>);
  add_sweep<f32>("costly", lines_and_images<f32>(), transform<f32, costly>);
  add_sweep<u8>("tabulate", images(), tabulate<u8>);
  add_sweep<f32>("tabulate", lines_and_images<f32>(), tabulate<f32>);
  add_sweep<f32>("reduce", lines_and_images<f32>(), reduce<f32>);
}

registration const workloads{add_workloads};

}  // namespace
}  // namespace bench::sweep_elementwise_workloads
