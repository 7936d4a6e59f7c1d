#include "support/timing.cuh"

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>

#include "support/runtime.cuh"

namespace bench {
namespace {

// The first run loads kernels and grows pools; the second finds the clocks and caches settled.
constexpr int warm_up_runs = 2;
constexpr int timed_runs = 11;
// Enough to hide the start of a run, however little its calls move.
constexpr double ample_run_seconds = 2e-3;

class event {
 public:
  event() { check(cudaEventCreate(&handle_)); }
  event(event const&) = delete;
  event& operator=(event const&) = delete;
  ~event() { cudaEventDestroy(handle_); }

  void record() { check(cudaEventRecord(handle_, stream())); }

  double seconds_since(event const& start) const {
    float milliseconds = 0;
    check(cudaEventSynchronize(handle_));
    check(cudaEventElapsedTime(&milliseconds, start.handle_, handle_));
    return static_cast<double>(milliseconds) / 1e3;
  }

 private:
  cudaEvent_t handle_{};
};

double event_seconds(action const& run) {
  event start;
  event stop;
  start.record();
  run();
  stop.record();
  return stop.seconds_since(start);
}

double wall_seconds(action const& run) {
  auto const start = std::chrono::steady_clock::now();
  run();
  synchronize();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

double run_once(schedule const& plan, action const& call) {
  action const run = [&] {
    for (int i = 0; i < plan.calls_per_run; ++i) call();
  };
  if (plan.prepare) plan.prepare();
  synchronize();
  return plan.clock == timer::events ? event_seconds(run) : wall_seconds(run);
}

schedule shortened(schedule plan, action const& call) {
  if (plan.clock != timer::events || plan.calls_per_run == 1) return plan;
  schedule once = plan;
  once.calls_per_run = 1;
  run_once(once, call);
  double const ample = std::ceil(ample_run_seconds / run_once(once, call));
  if (ample < plan.calls_per_run) plan.calls_per_run = static_cast<int>(ample);
  return plan;
}

}  // namespace

void settle(schedule const& wanted, action const& call) {
  schedule const plan = shortened(wanted, call);
  auto const end = std::chrono::steady_clock::now() + std::chrono::milliseconds{15};
  while (std::chrono::steady_clock::now() < end) run_once(plan, call);
}

double median_seconds(schedule const& wanted, action const& call) {
  schedule const plan = shortened(wanted, call);
  for (int i = 0; i < warm_up_runs; ++i) run_once(plan, call);
  std::array<double, timed_runs> seconds{};
  for (auto& run : seconds) run = run_once(plan, call);
  std::sort(seconds.begin(), seconds.end());
  return seconds[timed_runs / 2] / plan.calls_per_run;
}

}  // namespace bench
