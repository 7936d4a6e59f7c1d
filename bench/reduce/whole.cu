// Reductions of a whole input to one value.
#include <furrow/reduce.cuh>

#include "reduce/peers.cuh"
#include "support/reference.cuh"
#include "support/views.cuh"
#include "support/workload.cuh"

namespace bench::reduce_whole_workloads {
namespace {

template <layout Layout>
void reduce(trial& t, extent shape, bool waits) {
  auto const in = reference::random<f32>(t, shape);
  auto const out = t.scalar_output(reference::sum<f32>(t, in));
  t.moves(in.bytes());

  fw::gpu const ex{stream()};
  auto const from = view_of<Layout>(in);
  scratch const temporary{t.allocate<char>(scratch_extent)};
  if (!waits) {
    t.time("furrow", [&, to = view_of(out)] { fw::reduce_async(ex, from, to, 0.0F, plus{}); });
    return t.time("cub", [&] { cub_sum(in, out, temporary); });
  }
  t.time("furrow", [&] { return fw::reduce(ex, from, 0.0F, plus{}); }, into(out));
  // furrow hands the sum to the host, so CUB does too.
  auto const call_cub = [&] {
    cub_sum(in, out, temporary);
    return load(out);
  };
  t.time("cub", call_cub, into(out));
}

template <class T, class Sum>
void sum(trial& t) {
  auto const in = reference::random<T>(t, gibibyte_of<T>());
  auto const out = t.scalar_output(reference::sum<Sum>(t, in));
  t.moves(in.bytes());

  fw::gpu const ex{stream()};
  scratch const temporary{t.allocate<char>(scratch_extent)};
  t.time("furrow", [&, from = view_of(in), to = view_of(out)] { fw::sum_async(ex, from, to); });
  t.time("cub", [&] { cub_sum(in, out, temporary); });
}

/// Random items up to 127, and two of 200.
template <class T>
void argmax(trial& t) {
  constexpr index_t first = 123'456'789;
  auto const in = reference::tabulate<T>(t, gibibyte_of<T>(), [] __device__(index_t, index_t i) {
    return static_cast<T>(i == first || i == 2 * first ? 200 : random_bits(0, i) % 128);
  });
  auto const index = t.scalar_output(first);
  auto const value = t.scalar_output(T{200});
  t.moves(in.bytes());

  fw::gpu const ex{stream()};
  auto const found = t.allocate<fw::extremum<T>>({1, 1});
  auto const call = [&, from = view_of(in), to = view_of(found)] {
    fw::argmax_async(ex, from, to);
    return found;
  };
  t.time("furrow", call, [&](auto result) {
    store(value, load(result).value);
    store(index, load(result).index);
  });
  scratch const temporary{t.allocate<char>(scratch_extent)};
  t.time("cub", [&] { cub_argmax(in, value, index, temporary); });
}

void add_workloads() {
  add("reduce/f32/dense", [](trial& t) { reduce<layout::dense>(t, gibibyte_of<f32>(), true); });
  add("reduce/f32/pitched",
      [](trial& t) { reduce<layout::pitched>(t, gibibyte_of<f32>(layout::pitched), true); });
  for (bool const waits : {true, false}) {
    for (index_t const mebi : {1, 4, 8, 16, 32}) {
      add(std::string{waits ? "reduce" : "reduce_async"} + "/f32/" + std::to_string(mebi) + "Mi",
          [=](trial& t) { reduce<layout::dense>(t, {1, mebi * mebibyte}, waits); });
    }
  }
  add("sum/f32", sum<f32, double>);
  add("sum/u8", sum<u8, u64>);
  add("argmax/f32", argmax<f32>);
  add("argmax/u8", argmax<u8>);
}

registration const workloads{add_workloads};

}  // namespace
}  // namespace bench::reduce_whole_workloads
