// How long a call takes.
#pragma once

#include <functional>

namespace bench {

using action = std::function<void()>;

enum class timer {
  events,     ///< CUDA events on the stream
  wall_clock  ///< the host's clock, until the stream is idle
};

struct schedule {
  timer clock = timer::events;
  int calls_per_run = 1;  ///< back to back, under one reading of the clock
  action prepare;         ///< if set, goes before each run and is not timed
};

/// Seconds per call: the median of a fixed number of runs, after a warm-up.
double median_seconds(schedule const& wanted, action const& call);

/// Runs untimed for 15 ms. Right after memory has been freed and allocated, times can be longer.
void settle(schedule const& wanted, action const& call);

}  // namespace bench
