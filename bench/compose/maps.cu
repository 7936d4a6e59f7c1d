// Lazy maps and indices into each engine. The peer, "stored", is the same call on the array that
// the lazy view stands for, which is not counted as part of its time.
#include <furrow/compact.cuh>
#include <furrow/reduce.cuh>

#include "compact/reference.cuh"
#include "compose/steps.cuh"

namespace bench::compose_maps_workloads {
namespace {

constexpr extent line{1, 8192 * 8192};

struct doubled {
  __device__ f32 operator()(f32 x) const { return 2 * x; }
};

struct positive {
  __device__ bool operator()(f32 x, index_t /*i*/ = 0) const { return x > 0; }
};

plane<f32> stored(trial& t, plane<f32> in) {
  return reference::tabulate<f32>(
      t, in.shape(), [=] __device__(index_t row, index_t col) { return doubled{}(in(row, col)); });
}

plane<index_t> places(trial& t, plane<f32> in) {
  return reference::copy_if<index_t>(
      t, in.size(), [] __device__(index_t i) { return i; },
      [=] __device__(index_t i) { return positive{}(in.data[i]); });
}

// Times call(a lazy map of `in`), and call(that map as an array).
template <layout Layout, class Call>
void time_map(trial& t, plane<f32> in, Call call) {
  auto const lazy = fw::lazy::transform<f32>(view_of<Layout>(in), doubled{});
  auto const array = view_of<Layout>(stored(t, in));
  t.time("furrow", [&] { call(fw::gpu{stream()}, lazy); });
  t.time("stored", [&] { call(fw::gpu{stream()}, array); });
}

void map_reduce(trial& t) {
  auto const in = reference::random<f32>(t, line);
  auto const result = view_of(t.scalar_output(510.0F));
  t.moves(in.bytes());
  auto const most = [] __device__(f32 a, f32 b) { return fmaxf(a, b); };
  time_map<layout::dense>(
      t, in, [&](fw::gpu ex, auto const& from) { fw::reduce_async(ex, from, result, 0.0F, most); });
}

void map_compact(trial& t) {
  auto const in = reference::random<f32>(t, line);
  auto const expected = reference::kept(t, stored(t, in));
  auto const out = view_of(t.output(expected));
  auto const total = view_of(t.scalar_output(expected.size()));
  t.moves(in.bytes() + expected.bytes());
  time_map<layout::dense>(t, in, [&](fw::gpu ex, auto const& from) {
    fw::compact_async(ex, from, out, total, positive{});
  });
}

void map_where(trial& t) {
  auto const in = reference::random<f32>(t, line);
  auto const expected = places(t, in);
  auto const out = view_of(t.output(expected));
  auto const total = view_of(t.scalar_output(expected.size()));
  t.moves(in.bytes() + expected.bytes());
  time_map<layout::dense>(t, in, [&](fw::gpu ex, auto const& from) {
    fw::where_async(ex, from, out, total, positive{});
  });
}

void map_stencil(trial& t) {
  auto const in = random_input<f32>(t, square);
  auto const out = image_of(t.output(reference::stepped<blur>(t, square, stored(t, in), 1)));
  t.moves(2 * in.bytes());
  time_map<layout::pitched>(
      t, in, [&](fw::gpu ex, auto const& from) { fw::stencil<1>(ex, clamped(from), out, blur{}); });
}

plane<index_t> stored_indices(trial& t) {
  return reference::tabulate<index_t>(t, line, [] __device__(index_t, index_t i) { return i; });
}

// Times call(a zip of `in` and its indices), which are lazy and then stored.
template <class Call>
void time_indices(trial& t, plane<f32> in, Call call) {
  auto const items = view_of(in);
  auto const array = view_of(stored_indices(t));
  t.time("furrow", [&] { call(fw::gpu{stream()}, fw::zip(items, fw::lazy::indices(in.cols))); });
  t.time("stored", [&] { call(fw::gpu{stream()}, fw::zip(items, array)); });
}

void indices_compact(trial& t) {
  auto const in = reference::random<f32>(t, line);
  auto const items = t.output(reference::kept(t, in));
  auto const indices = t.output(places(t, in));
  auto const out = fw::zip(view_of(items), view_of(indices));
  auto const total = view_of(t.scalar_output(items.size()));
  t.moves(in.bytes() + items.bytes() + indices.bytes());
  time_indices(t, in, [&](fw::gpu ex, auto const& from) {
    fw::compact_async(ex, from, out, total, positive{});
  });
}

/// The last place of a positive item.
void indices_reduce(trial& t) {
  auto const in = reference::random<f32>(t, line);
  auto const kept = places(t, in);
  auto const result = view_of(t.scalar_output(load(kept.columns(kept.cols - 1, 1))));
  t.moves(in.bytes());
  auto const later = [] __device__(index_t a, index_t b) { return a < b ? b : a; };
  auto const place = [] __device__(f32 x, index_t i) { return x > 0 ? i : 0; };
  time_indices(t, in, [&](fw::gpu ex, auto const& from) {
    fw::reduce_async(ex, from, result, index_t{0}, later, place);
  });
}

void add_workloads() {
  add("compose/map/reduce", map_reduce);
  add("compose/map/compact", map_compact);
  add("compose/map/where", map_where);
  add("compose/map/stencil", map_stencil);
  add("compose/indices/reduce", indices_reduce);
  add("compose/indices/compact", indices_compact);
}

registration const workloads{add_workloads};

}  // namespace
}  // namespace bench::compose_maps_workloads
