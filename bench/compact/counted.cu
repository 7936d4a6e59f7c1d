// Calls on a counted input of 64 Mi items, replayed from a graph. Their peer is the same call on
// just the live items, uncounted.
#include <furrow/compact.cuh>
#include <furrow/launch.cuh>
#include <furrow/reduce.cuh>
#include <memory>

#include "compact/reference.cuh"
#include "map/functions.cuh"
#include "support/views.cuh"
#include "support/workload.cuh"

namespace bench::compact_counted_workloads {
namespace {

constexpr index_t capacity = 64 * mebibyte;

action captured(action const& call) {
  cudaGraph_t graph = nullptr;
  check(cudaStreamBeginCapture(stream(), cudaStreamCaptureModeGlobal));
  call();
  check(cudaStreamEndCapture(stream(), &graph));
  std::shared_ptr<CUgraph_st> const owner{graph, cudaGraphDestroy};
  cudaGraphExec_t executable = nullptr;
  check(cudaGraphInstantiate(&executable, graph));
  return [held = std::shared_ptr<CUgraphExec_st>{executable, cudaGraphExecDestroy}] {
    check(cudaGraphLaunch(held.get(), stream()));
  };
}

/// Random items, of which the first are live, and an output with room for all of them.
struct counted_items {
  counted_items(trial& of, index_t count)
      : t(of),
        all(reference::random<u32>(t, {1, capacity})),
        live(all.columns(0, count)),
        out(t.allocate<u32>(all.shape())) {}

  /// Times call(executor, input, output).
  template <class Call>
  void time(std::size_t bytes, Call call) const {
    t.moves(bytes);
    if (live.cols != capacity) t.measure_calls();
    auto const total = t.allocate<index_t>({1, 1});
    store(total, live.cols);
    fw::gpu const ex{stream()};
    t.time("furrow",
           captured([&] { call(ex, fw::counted(view_of(all), view_of(total)), view_of(out)); }));
    t.time("uncounted",
           captured([&] { call(ex, view_of(live), view_of(out.columns(0, live.cols))); }));
  }

  trial& t;
  plane<u32> all;
  plane<u32> live;
  plane<u32> out;
};

struct map_item {
  u32 const* from;
  u32* to;

  __device__ void operator()(index_t i) const { to[i] = affine{}(from[i]); }
};

void expect_mapped(counted_items const& items) {
  items.t.expect(items.out,
                 reference::tabulate<u32>(items.t, items.live.shape(),
                                          [in = items.live] __device__(index_t, index_t i) {
                                            return affine{}(in.data[i]);
                                          }));
}

void for_each(counted_items const& items) {
  expect_mapped(items);
  items.time(2 * items.live.bytes(), [&](fw::gpu ex, auto from, auto to) {
    if constexpr (requires { from.size(); }) {
      fw::for_each(ex, from.size(), map_item{items.all.data, to.data()});
    } else {
      fw::for_each(ex, from, map_item{items.all.data, to.data()});
    }
  });
}

void transform(counted_items const& items) {
  expect_mapped(items);
  items.time(2 * items.live.bytes(),
             [](fw::gpu ex, auto from, auto to) { fw::transform(ex, from, to, affine{}); });
}

void reduce(counted_items const& items) {
  auto const sum = view_of(items.t.scalar_output(reference::sum<u32>(items.t, items.live)));
  items.time(items.live.bytes(), [&](fw::gpu ex, auto from, auto /*to*/) {
    fw::reduce_async(ex, from, sum, 0U, plus{});
  });
}

void compact(counted_items const& items) {
  auto const kept = reference::kept(items.t, items.live);
  items.t.expect(items.out, kept);
  auto const total = view_of(items.t.scalar_output(kept.size()));
  items.time(items.live.bytes() + kept.bytes(), [&](fw::gpu ex, auto from, auto to) {
    fw::compact_async(ex, from, to, total, is_kept{});
  });
}

void add_workloads() {
  for (auto const& [name, run] : {std::pair{"for_each", &for_each},
                                  {"transform", transform},
                                  {"reduce", reduce},
                                  {"compact", compact}}) {
    for (index_t const live : {index_t{1000}, capacity}) {
      add(std::string{"counted/"} + name + (live == capacity ? "/all" : "/1000"),
          [=](trial& t) { run(counted_items(t, live)); });
    }
  }
}

registration const workloads{add_workloads};

}  // namespace
}  // namespace bench::compact_counted_workloads
