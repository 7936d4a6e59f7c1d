// Runs for_each_band: passes bands of rows from host memory through the user's function and back.
#pragma once

#include <algorithm>
#include <deque>
#include <functional>
#include <furrow/engine/bands/plan.hpp>
#include <furrow/engine/copy.hpp>
#include <memory>
#include <mutex>
#include <vector>

namespace furrow::detail::inline FURROW_MODE {

// A call of for_each_band with its types erased: rows of bytes, and two callbacks. A band's buffers
// are dense, since the bus transfers narrow rows much faster as one contiguous run.
template <class Ex>
struct band_pipeline {
  char const* function;
  band_layout layout;
  plane<unsigned char const> in;  // null without input
  plane<unsigned char> out;       // null if `receive` takes the output
  std::function<void(Ex const&, band_rows const&, void const* in, void* out)> compute;
  std::function<void(band_rows const&, void const* out)> receive;

  // Copies a band's input to a buffer in host memory.
  void gather(band_rows const& rows, unsigned char* buffer) const {
    index_t const width = layout.in_row_bytes;
    layout.for_each_held_run(rows, [&](index_t at, index_t row, index_t count) {
      copy_in_parallel(
          {{count, width}, {in.address(row, 0), in.pitch}, {buffer + at * width, width}});
    });
  }

  // Delivers a band's output from a buffer in host memory, to `receive` or to `out`.
  void deliver(band_rows const& rows, unsigned char const* buffer) const {
    if (receive) return receive(rows, buffer);
    copy_in_parallel({{rows.count, layout.out_row_bytes},
                      {buffer, layout.out_row_bytes},
                      {out.address(rows.first, 0), out.pitch}});
  }
};

// On the CPU, bands run one after the other.
inline void run_bands(cpu ex, band_pipeline<cpu> const& pipeline, band_options const& options) {
  constexpr index_t default_budget = 1 << 30;
  band_layout const& layout = pipeline.layout;
  index_t const height = plan_band_height(
      pipeline.function, layout, options.budget != 0 ? options.budget : default_budget, 1, 1);
  buffer const in =
      buffer::allocate(pipeline.function, ex, layout.held(height) * layout.in_row_bytes);
  buffer const out = buffer::allocate(pipeline.function, ex, height * layout.out_row_bytes);

  for (index_t index = 0; index < ceil_div(layout.rows, height); ++index) {
    band_rows const rows = layout.band(index, height);
    pipeline.gather(rows, in.data<unsigned char>());
    std::fill_n(out.data<unsigned char>(), rows.count * layout.out_row_bytes, 0);
    pipeline.compute(ex, rows, in.data<unsigned char>(), out.data<unsigned char>());
    pipeline.deliver(rows, out.data<unsigned char>());
  }
}

// A memory resource that enforces a budget. It allocates on one stream, where freed memory serves
// the next request, so the bytes that the host counts are the bytes that the device holds.
//
// A user's array may outlive the job, so the resource keeps itself and its stream alive while any
// memory is allocated.
class budget_resource final : public memory_resource,
                              public std::enable_shared_from_this<budget_resource> {
 public:
  // Allocates on the current device: through `outer` if that is on it, or else on a new stream.
  budget_resource(char const* function, gpu const& outer, index_t budget)
      : function_(function),
        upstream_(device_of(gpu{}) == device_of(outer) ? outer : gpu{furrow::stream{}}),
        budget_(budget) {}

  [[nodiscard]] cudaStream_t stream() const { return stream_of(upstream_); }

  void* allocate(std::size_t bytes, cudaStream_t /*stream*/) override {
    std::scoped_lock const lock(mutex_);
    index_t left = budget_;
    for (buffer const& held : live_) left -= static_cast<index_t>(held.bytes());
    if (static_cast<index_t>(bytes) > left) {
      throw out_of_memory(message(function_, "could not allocate ", bytes,
                                  " bytes; the budget has ", left, " free of ", budget_));
    }
    live_.push_back(buffer::allocate(function_, upstream_, static_cast<index_t>(bytes)));
    self_ = shared_from_this();
    return live_.back().data<char>();
  }

  void deallocate(void* pointer, std::size_t /*bytes*/, cudaStream_t /*stream*/) override {
    auto const keep_alive = shared_from_this();
    std::scoped_lock const lock(mutex_);
    std::erase_if(live_, [pointer](buffer const& held) { return held.data<char>() == pointer; });
    if (live_.empty()) self_.reset();
  }

 private:
  char const* function_;
  gpu upstream_;
  index_t budget_;
  std::mutex mutex_;
  std::vector<buffer> live_;
  std::shared_ptr<budget_resource> self_;
};

// One device's share of the bands. A band passes through upload, compute and finish in one of the
// worker's slots, a set of buffers. Uploads, kernels and downloads have a stream each, so those of
// neighbouring bands overlap.
class band_worker : immovable {
 public:
  // One for each stream, and one for the host to fill or empty meanwhile.
  static constexpr int slot_count = 4;

  // Works on the current device. If `outer` is on it, the kernels run on the stream of `outer`, so
  // that the user's function may queue its work on either executor.
  band_worker(band_pipeline<gpu> const& pipeline, gpu const& outer, index_t budget, index_t height)
      : function_(pipeline.function),
        pipeline_(pipeline),
        height_(height),
        memory_(std::make_shared<budget_resource>(pipeline.function, outer, budget)) {}

  // After an exception, the streams may still be using the slots.
  ~band_worker() {
    for (gpu const* each : {&uploads_, &ex_, &downloads_}) {
      ignoring_errors([&] { wait(function_, *each); });
    }
  }

  // `turn` counts this worker's bands. The band of slot_count turns ago must be finished.
  void upload(index_t turn, band_rows const& rows) {
    device_scope const scope(function_, device_of(ex_));
    slot& place = slot_of(turn);
    if (turn < slot_count) prepare(place);
    index_t const width = pipeline_.layout.in_row_bytes;
    if (width == 0) return;

    if (place.pinned_in.bytes() != 0) {
      pipeline_.gather(rows, bytes(place.pinned_in));
      copy(uploads_, {rows.held, width}, {bytes(place.pinned_in), width}, {bytes(place.in), width});
    } else {
      pipeline_.layout.for_each_held_run(rows, [&](index_t at, index_t row, index_t count) {
        copy(uploads_, {count, width}, {pipeline_.in.address(row, 0), pipeline_.in.pitch},
             {bytes(place.in) + at * width, width});
      });
    }
    place.progress.record(function_, uploads_);
  }

  // Calls the user's function, and queues the download of its output.
  void compute(index_t turn, band_rows const& rows) {
    device_scope const scope(function_, device_of(ex_));
    slot& place = slot_of(turn);
    index_t const width = pipeline_.layout.out_row_bytes;
    check_call(function_, cudaMemsetAsync(bytes(place.out), 0, place.out.bytes(), stream_of(ex_)));
    place.progress.precede(function_, ex_);
    pipeline_.compute(ex_, rows, bytes(place.in), bytes(place.out));
    place.progress.record(function_, ex_);

    place.progress.precede(function_, downloads_);
    copy(downloads_, {rows.count, width}, {bytes(place.out), width},
         place.pinned_out.bytes() != 0
             ? plane<unsigned char>{bytes(place.pinned_out), width}
             : plane<unsigned char>{pipeline_.out.address(rows.first, 0), pipeline_.out.pitch});
    place.progress.record(function_, downloads_);
  }

  void finish(index_t turn, band_rows const& rows) {
    slot const& place = slot_of(turn);
    place.progress.wait(function_);
    if (place.pinned_out.bytes() != 0) pipeline_.deliver(rows, bytes(place.pinned_out));
  }

 private:
  struct slot {
    buffer in;
    buffer out;
    buffer pinned_in;  // empty where the user's own memory is pinned
    buffer pinned_out;
    event progress;  // the end of the band's latest step
  };

  static unsigned char* bytes(buffer const& memory) { return memory.data<unsigned char>(); }

  slot& slot_of(index_t turn) { return slots_[static_cast<std::size_t>(turn % slot_count)]; }

  template <class Byte>
  [[nodiscard]] bool is_pinned(plane<Byte> image, index_t width) const {
    return image.data != nullptr && gpu_can_reach(function_, image.data) &&
           gpu_can_reach(function_, image.address(pipeline_.layout.rows - 1, width - 1));
  }

  void prepare(slot& place) {
    band_layout const& layout = pipeline_.layout;
    index_t const in_bytes = layout.held(height_) * layout.in_row_bytes;
    index_t const out_bytes = height_ * layout.out_row_bytes;
    place.in = buffer::allocate(function_, ex_, in_bytes);
    place.out = buffer::allocate(function_, ex_, out_bytes);
    if (!is_pinned(pipeline_.in, layout.in_row_bytes))
      place.pinned_in = buffer::allocate(function_, pinned_host{}, in_bytes);
    if (!is_pinned(pipeline_.out, layout.out_row_bytes))
      place.pinned_out = buffer::allocate(function_, pinned_host{}, out_bytes);

    place.progress.record(function_, ex_);  // the slot was allocated in ex_'s stream order
    place.progress.precede(function_, uploads_);
  }

  void copy(gpu const& on, shape2 shape, plane<unsigned char const> from,
            plane<unsigned char> to) const {
    detail::copy_plane<false>(function_, on, shape, from, to);
  }

  char const* function_;
  band_pipeline<gpu> const& pipeline_;
  index_t height_;
  gpu const uploads_{stream{}};
  gpu const downloads_{stream{}};
  std::shared_ptr<budget_resource> memory_;
  gpu const ex_{memory_->stream(), *memory_};
  std::array<slot, slot_count> slots_;
};

// The budget for each worker: the least that any of `devices` has. A device that is listed several
// times divides its budget among its workers.
inline index_t worker_budget(char const* function, gpu const& ex, std::vector<int> const& devices,
                             index_t given) {
  int const gpus = device_count(function);
  index_t least = INT64_MAX;
  for (int const id : devices) {
    if (id < 0 || id >= gpus) {
      refuse(function, "'devices' names device ", id, ", but there are only 0..", gpus - 1);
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
    least = min(least, budget / std::count(devices.begin(), devices.end(), id));
  }
  return least;
}

// On one or more GPUs, which take bands in turn and are all driven from the calling thread.
inline void run_bands(gpu const& ex, band_pipeline<gpu> const& pipeline,
                      band_options const& options) {
  auto const devices = options.devices.empty() ? std::vector{device_of(ex)} : options.devices;
  auto const worker_count = static_cast<index_t>(devices.size());
  ex.wait();  // for the input, and for memory that is still being freed
  index_t const budget = worker_budget(pipeline.function, ex, devices, options.budget);
  index_t const height = plan_band_height(pipeline.function, pipeline.layout, budget,
                                          band_worker::slot_count, worker_count);
  index_t const count = ceil_div(pipeline.layout.rows, height);

  std::deque<band_worker> workers;
  for (int const id : devices) {
    device_scope const scope(pipeline.function, id);
    workers.emplace_back(pipeline, ex, budget, height);
  }

  auto const step = [&](auto stage, index_t index) {
    if (index < 0 || index >= count) return;
    (workers[static_cast<std::size_t>(index % worker_count)].*stage)(
        index / worker_count, pipeline.layout.band(index, height));
  };
  // A worker's next upload is queued before the user's function is called, since that may block.
  index_t const in_flight = worker_count * band_worker::slot_count;
  for (index_t index = 0; index < count + in_flight; ++index) {
    step(&band_worker::finish, index - in_flight);
    step(&band_worker::upload, index);
    step(&band_worker::compute, index - worker_count);
  }
}

}  // namespace furrow::detail::inline FURROW_MODE
