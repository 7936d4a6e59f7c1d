// A suite of one case, because a graph must be captured by the process's first furrow call.
#include <furrow/compact.cuh>
#include <furrow/reduce.cuh>
#include <furrow/stencil.cuh>

#include "support/arena.hpp"
#include "support/cuda.hpp"
#include "support/functions.hpp"

namespace {

struct look_up {
  fw::view2d<u8 const> samples;
  __device__ int operator()(int at) const { return samples(at / 700, at % 700); }
};

}  // namespace

TEST_CASE("a chain captured as the first call replays on changing data <gpu>") {
  constexpr index_t size = 100 * 700;
  owned_stream const stream;
  exact_resource unused;  // its cudaMalloc would ruin the capture
  fw::gpu const ex{stream.get(), unused};
  arena<fw::gpu> memory(1 << 20);
  auto const image = memory.rows<u8>({100, 700}, 0, 68);
  auto const right = memory.rows<u8>({100, 700});
  auto const at = memory.items<int>(size);
  auto const values = memory.items<int>(size);
  auto const evens = memory.items<int>(size);
  auto const totals = memory.items<index_t>(3);
  auto const total = [&](int i) { return totals.line().sub(i, 1); };

  // The sum of the even right-hand neighbours of odd pixels.
  captured_graph const chain(stream.get(), [&] {
    fw::where_async(ex, image.view, at.line(), total(0), fw::is_odd);
    fw::sample(ex, fw::sampler(image.view, fw::border::wrap), right.view, {{0, 1}});
    fw::transform(ex, fw::counted(at.line(), total(0)), values.line(), look_up{right.view});
    fw::compact_async(ex, fw::counted(values.line(), total(0)), evens.line(), total(1),
                      fw::is_even);
    fw::reduce_async(ex, fw::counted(evens.line(), total(1)), total(2), index_t{0}, add{});
  });

  for (int round = 0; round < 12; ++round) {
    for (index_t i = 0; i < size; ++i) {
      image[i] = static_cast<u8>(2 * memory.draw(128) + (memory.draw(11) < round ? 1 : 0));
    }
    memory.publish();
    chain.replay();
    totals[0] = totals[1] = totals[2] = 0;
    for (int i = 0; i < size; ++i) {
      right[i] = image(i / 700, (i + 1) % 700);
      if (image[i] % 2 == 0) continue;
      at[totals[0]] = i;
      values[totals[0]++] = right[i];
      if (right[i] % 2 == 1) continue;
      evens[totals[1]++] = right[i];
      totals[2] += right[i];
    }
    INFO("round ", round);
    REQUIRE_MIRRORED(memory);
  }
  CHECK(unused.calls == 0);
}
