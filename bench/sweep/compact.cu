#include <furrow/compact.cuh>

#include "compact/peers.cuh"
#include "compact/reference.cuh"
#include "sweep/shapes.cuh"

namespace bench::sweep_compact_workloads {
namespace {

template <class T>
struct item_at {
  plane<T> in;
  __device__ T operator()(index_t i) const {
    return in.rows == 1 ? in.data[i] : in(i / in.cols, i % in.cols);
  }
};

template <class T>
void compact(trial& t, form const& how) {
  auto const in = random_input<T>(t, how);
  item_at<T> const item{in};
  auto const expected = reference::copy_if<T>(
      t, in.size(), item, [=] __device__(index_t i) { return is_kept{}(item(i)); });
  selection<T> const job{in, t.output(expected), t.scalar_output(expected.size()),
                         scratch{t.allocate<char>(scratch_extent)}};
  t.moves(in.bytes() + expected.bytes());

  fw::gpu const ex{stream()};
  auto const from = view_of<layout::pitched>(in);
  auto const to = view_of(job.out);
  auto const total = view_of(job.total);
  t.time("furrow", [&] { fw::compact_async(ex, from, to, total, is_kept{}); });
  t.time("cub", [&] { cub_select(job); });
}

void where(trial& t, form const& how) {
  auto const in = random_input<u8>(t, how);
  item_at<u8> const item{in};
  auto const expected = reference::copy_if<index_t>(
      t, in.size(), [] __device__(index_t i) { return i; },
      [=] __device__(index_t i) { return is_white{}(item(i)); });
  auto const out = t.output(expected);
  auto const found = t.scalar_output(expected.size());
  t.moves(in.bytes() + out.bytes());

  fw::gpu const ex{stream()};
  auto const from = view_of<layout::pitched>(in);
  auto const to = view_of(out);
  auto const total = view_of(found);
  t.time("furrow", [&] { fw::where_async(ex, from, to, total, is_white{}); });
  scratch const temporary{t.allocate<char>(scratch_extent)};
  t.time("cub", [&] { cub_where(in, out, found, temporary); });
}

template <class... T>
void add_lines() {
  (add_sweep<T>("compact", lines<T>(), compact<T>), ...);
}

void add_workloads() {
  add_lines<u8, u16, u8x3, u32, u64, u32x3, u32x4>();
  add_sweep<u8>("compact", images(), compact<u8>);
  add_sweep<u32>("compact", images(), compact<u32>);
  add_sweep<u8>("where", lines_and_images<u8>(), where);
}

registration const workloads{add_workloads};

}  // namespace
}  // namespace bench::sweep_compact_workloads
