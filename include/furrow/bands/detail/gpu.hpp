// Bands on one or more GPUs, all driven from the calling thread.
#pragma once

#include <cuda_runtime_api.h>

#include <algorithm>
#include <cstddef>
#include <deque>
#include <furrow/bands/detail/worker.hpp>
#include <vector>

namespace furrow::detail::inline FURROW_MODE {

// The budget of each of `devices`: the least that any has. One that is named twice shares its own.
inline index_t worker_budget(char const* function, gpu const& ex, std::vector<int> const& devices,
                             index_t given) {
  int device_count = 0;
  check_call(function, cudaGetDeviceCount(&device_count));
  index_t least = INT64_MAX;
  for (int const id : devices) {
    if (id < 0 || id >= device_count) {
      refuse(function, "'devices' names device ", id, ", but there are only 0..", device_count - 1);
    }
    index_t budget = given;
    if (budget == 0) {
      device_scope const scope(function, id);
      std::size_t free_bytes = 0;
      std::size_t total_bytes = 0;
      graph_block::free_retired(function, ex);
      relaxed_capture_scope const relaxed;
      check_call(function, cudaMemGetInfo(&free_bytes, &total_bytes));
      budget = static_cast<index_t>((free_bytes + idle_pool_bytes(function, id)) / 4 * 3);
    }
    least = lesser(least, budget / std::count(devices.begin(), devices.end(), id));
  }
  return least;
}

inline void run_bands(gpu const& ex, band_pipeline<gpu> const& pipeline,
                      band_options const& options) {
  auto const devices = options.devices.empty() ? std::vector{device_of(ex)} : options.devices;
  auto const width = static_cast<index_t>(devices.size());
  ex.wait();  // for the input, and for memory that is still being freed
  index_t const budget = worker_budget(pipeline.function, ex, devices, options.budget);
  index_t const height =
      plan_band_height(pipeline.function, pipeline.layout, budget, band_worker::slot_count, width);
  index_t const count = ceil_div(pipeline.layout.rows, height);

  std::deque<band_worker> workers;
  for (int const id : devices) {
    device_scope const scope(pipeline.function, id);
    workers.emplace_back(pipeline, ex, budget, height);
  }

  auto const step = [&](auto stage, index_t index) {
    if (index < 0 || index >= count) return;
    (workers[static_cast<std::size_t>(index % width)].*stage)(index / width,
                                                              pipeline.layout.band(index, height));
  };
  // A worker's next upload is queued before the user's function is called, which may wait.
  index_t const in_flight = width * band_worker::slot_count;
  for (index_t index = 0; index < count + in_flight; ++index) {
    step(&band_worker::finish, index - in_flight);
    step(&band_worker::upload, index);
    step(&band_worker::compute, index - width);
  }
}

}  // namespace furrow::detail::inline FURROW_MODE
