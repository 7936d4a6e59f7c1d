// Runs seeded chains on several host threads at once, each with a stream and arenas of its own.
//
// FURROW_CHAINS is how many there are for each element type, and FURROW_SEED the first seed. A seed
// gives the same chain on both executors, and both must give the bytes of the same plain loops.
#pragma once

#include <future>
#include <string>
#include <vector>

#include "support/arena.hpp"
#include "support/cuda.hpp"

#ifndef WITHOUT_KERNELS
#include "support/graphs.cuh"
#endif

/// Calls queue(). On the GPU, one seed in five does so in a capture, into the body of a while node.
template <class Ex, class Queue>
void run_by_seed([[maybe_unused]] Ex ex, [[maybe_unused]] u64 seed, Queue queue) {
#ifndef WITHOUT_KERNELS
  if (on_gpu<Ex> && seed % 5 == 0) {
    auto const executable = instantiate(captured_in_loop(ex.stream(), nullptr, queue));
    return fw::check(cudaGraphLaunch(executable.get(), ex.stream()));
  }
#endif
  queue();
}

/// Describes the first chain that goes wrong among seeds first, first + step, ... below `last`.
template <class Chain, class Ex>
std::string first_fault(Ex ex, u64 first, u64 last, u64 step) {
  // One chain in eight is large enough for many tiles, and for tiles away from every edge.
  constexpr index_t rooms[] = {8 << 10, 256 << 10};
  constexpr index_t blocks = Chain::most_blocks;
  arena<Ex> arenas[] = {arena<Ex>(rooms[0] * blocks), arena<Ex>(rooms[1] * blocks)};

  for (u64 seed = first; seed < last; seed += step) {
    std::size_t const size = seed / 8 % 8 == 0 ? 1 : 0;
    arena<Ex>& memory = arenas[size];
    memory.follow(ex.stream());
    memory.scramble(seed);
    memory.publish();
    std::string calls;
    run_by_seed(ex, seed, [&] { calls = Chain(ex, memory, rooms[size]).run(); });
    if (memory.first_difference() != -1) return "FURROW_SEED=" + std::to_string(seed) + ":" + calls;
  }
  return "";
}

template <template <class, class> class Chain, class Ex, class T>
void check_chains() {
  u64 const threads = host_threads();
  u64 const first = setting_or("FURROW_SEED", 0);
  u64 const last = first + setting_or("FURROW_CHAINS", 1024);

  std::vector<std::future<std::string>> faults;
  faults.reserve(threads);
  for (u64 thread = 0; thread < threads; ++thread) {
    faults.push_back(std::async(std::launch::async, [=] {
      if constexpr (on_gpu<Ex>) {
        owned_stream const stream;
        return first_fault<Chain<Ex, T>>(fw::gpu{stream.get()}, first + thread, last, threads);
      } else {
        return first_fault<Chain<Ex, T>>(fw::cpu{}, first + thread, last, threads);
      }
    }));
  }
  for (auto& fault : faults) CHECK(fault.get() == "");
}
