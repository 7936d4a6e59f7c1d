#include "support/trial.cuh"

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <exception>
#include <stdexcept>
#include <thread>

#include "support/reference.cuh"

namespace bench {
namespace {

// A run's time includes about 6 us for the GPU to start from idle. Runs move as much as the device
// copy that they are compared with, so that this weighs the same in both.
constexpr std::size_t bytes_per_run = 2048 * mebibyte;
constexpr std::size_t most_calls_per_run = 100;
constexpr int calls_per_wall_clock_run = 1000;
constexpr std::chrono::microseconds pause_per_mebibyte_freed{5};

void poison(void* memory, std::size_t bytes) {
  check(cudaMemsetAsync(memory, 0xA5, bytes, stream()));
}

/// Lowers `*first` to the offset of the first byte that differs.
struct find_difference {
  unsigned char const* a;
  unsigned char const* b;
  index_t* first;

  __device__ void operator()(index_t i) const {
    // The plain read spares an output that is wrong all over a billion atomics on one word.
    if (a[i] != b[i] && i < *first) atomicMin(reinterpret_cast<long long*>(first), i);
  }
};

}  // namespace

// For a while after memory is freed, the longer the more of it, the next workload would get only
// 86% of the bandwidth.
trial::~trial() {
  memory_.clear();
  std::this_thread::sleep_for(pause_per_mebibyte_freed * (allocated_bytes_ / mebibyte));
}

void trial::moves(std::size_t bytes) {
  bytes_ = bytes;
  auto const calls = std::clamp<std::size_t>(bytes_per_run / bytes, 1, most_calls_per_run);
  schedule_.calls_per_run = static_cast<int>(calls);
}

void trial::measure_calls() {
  schedule_.clock = timer::wall_clock;
  schedule_.calls_per_run = calls_per_wall_clock_run;
}

void trial::before_each_call(action restore) { schedule_.prepare = std::move(restore); }

bool trial::is_timed(std::string const& contender) const {
  char const* const peers = std::getenv("FURROW_BENCH_PEERS");
  return results_.empty() || contender == "furrow" || peers == nullptr || std::string(peers) != "0";
}

void* trial::allocate_bytes(std::size_t bytes) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, bytes));
  memory_.emplace_back(memory);
  allocated_bytes_ += bytes;
  poison(memory, bytes);
  return memory;
}

void trial::time_and_verify(std::string const& contender, action const& call,
                            action const& deliver) {
  if (!is_timed(contender)) return;
  auto plan = schedule_;
  if (plan.prepare) plan.calls_per_run = 1;
  try {
    if (results_.empty()) settle(plan, call);
    auto const seconds = median_seconds(plan, call);
    for (auto const& wanted : expectations_) poison(wanted.out, wanted.bytes);
    if (plan.prepare) plan.prepare();
    call();
    check(cudaGetLastError());  // hand-written kernels are launched unchecked, as is fastest
    deliver();
    verify();
    results_.push_back({contender, seconds});
  } catch (std::exception const& failure) {
    throw std::runtime_error(contender + ": " + failure.what());
  }
}

void trial::verify() {
  auto const first = allocate<index_t>({1, 1});
  for (std::size_t k = 0; k < expectations_.size(); ++k) {
    auto const [out, expected, bytes] = expectations_[k];
    auto const end = static_cast<index_t>(bytes);
    store(first, end);
    reference::for_each(end,
                        find_difference{static_cast<unsigned char const*>(out),
                                        static_cast<unsigned char const*>(expected), first.data});
    if (auto const at = load(first); at != end) {
      throw std::runtime_error("output " + std::to_string(k) + " is wrong at byte " +
                               std::to_string(at) + " of " + std::to_string(end));
    }
  }
}

}  // namespace bench
