// The words below a limit, of 2^27, appended to a list: by furrow, and by an atomicAdd for each.
#include <furrow/device.cuh>

#include "support/reference.cuh"
#include "support/views.cuh"
#include "support/workload.cuh"

namespace bench::own_queues_workloads {
namespace {

constexpr int word_count = 1 << 27;
constexpr int threads = 256;
constexpr int words_each = 8;

__global__ void by_atomics(u32 const* in, int size, u32 limit, u32* out, u32* total) {
  auto const i = static_cast<int>(blockIdx.x * threads + threadIdx.x);
  if (i < size && in[i] < limit) out[atomicAdd(total, 1)] = in[i];
}

__global__ void by_push(fw::view1d<u32> in, u32 limit, fw::appender<u32> next) {
  for (auto const i : fw::grid_stride(in.size())) {
    if (in[i] < limit) next.push(in[i]);
  }
}

// Each load waits for the push before it.
__global__ void gathered_in_a_loop(fw::view1d<u32> in, u32 limit, fw::appender<u32> next) {
  fw::appending(fw::block{}, next, [&](auto& queue) {
    for (auto const i : fw::grid_stride(in.size())) {
      if (in[i] < limit) queue.push(in[i]);
    }
  });
}

__global__ void gathered(fw::view1d<u32> in, u32 limit, fw::appender<u32> next) {
  u32 words[words_each];
#pragma unroll
  for (int k = 0; k < words_each; ++k) {
    index_t const i = (index_t{blockIdx.x} * words_each + k) * threads + threadIdx.x;
    words[k] = i < in.size() ? in[i] : limit;
  }
  fw::appending(fw::block{}, next, [&](auto& queue) {
#pragma unroll
    for (u32 const word : words) {
      if (word < limit) queue.push(word);
    }
  });
}

// A list has no order, so it is checked by the sum of a hash of each of its first *size words.
void add_hashes(plane<u32> words, index_t const* size, u32 limit, plane<u64> sum) {
  check(cudaMemsetAsync(sum.data, 0, sizeof(u64), stream()));
  constexpr index_t lanes = 1 << 16;
  reference::for_each(lanes, [=] __device__(index_t lane) {
    unsigned long long own = 0;
    for (index_t i = lane; i < (size == nullptr ? words.cols : *size); i += lanes) {
      if (size != nullptr || words.data[i] < limit) own += random_bits(1, words.data[i]);
    }
    atomicAdd(reinterpret_cast<unsigned long long*>(sum.data), own);
  });
}

using kernel = void (*)(fw::view1d<u32>, u32, fw::appender<u32>);

void compare(trial& t, double share, kernel own, int each) {
  auto const limit = static_cast<u32>(share * 0x1p32);
  auto const in = reference::random<u32>(t, {1, word_count});
  auto const out = t.allocate<u32>(in.shape());
  auto const total = t.allocate<index_t>({1, 1});
  auto const expected = t.allocate<u64>({1, 1});
  add_hashes(in, nullptr, limit, expected);
  auto const hashes = t.output(expected);
  t.moves(static_cast<std::size_t>((1 + share) * static_cast<double>(in.bytes())));

  auto const time = [&](char const* contender, auto launch) {
    auto const call = [&] {
      check(cudaMemsetAsync(total.data, 0, sizeof(index_t), stream()));
      launch();
      return total.data;
    };
    t.time(contender, call, [&](index_t const* size) { add_hashes(out, size, limit, hashes); });
  };
  auto const from = view_of(in);
  fw::appender const next(view_of(out), view_of(total));
  time("furrow", [&] {
    own<<<static_cast<unsigned>(word_count / threads / each), threads, 0, stream()>>>(from, limit,
                                                                                      next);
  });
  time("atomicAdd", [&] {
    by_atomics<<<word_count / threads, threads, 0, stream()>>>(in.data, word_count, limit, out.data,
                                                               reinterpret_cast<u32*>(total.data));
  });
}

void add_way(std::string const& way, kernel own, int each) {
  add("own/" + way + "/0.5%", [=](trial& t) { compare(t, 0.005, own, each); });
  add("own/" + way + "/50%", [=](trial& t) { compare(t, 0.5, own, each); });
}

void add_workloads() {
  add_way("push", by_push, 1);
  add_way("appending", gathered, words_each);
  add_way("appending_loop", gathered_in_a_loop, words_each);
}

registration const workloads{add_workloads};

}  // namespace
}  // namespace bench::own_queues_workloads
