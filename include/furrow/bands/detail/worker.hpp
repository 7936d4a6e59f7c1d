// One device's share of a banded job.
#pragma once

#include <cuda_runtime_api.h>

#include <array>
#include <cstddef>
#include <furrow/bands/detail/budget.hpp>
#include <furrow/bands/detail/pipeline.hpp>
#include <furrow/map/detail/copy_plane.hpp>
#include <memory>

namespace furrow::detail::inline FURROW_MODE {

// A band passes through upload, compute and finish, in one of the worker's slots. Uploads, kernels
// and downloads have a stream each, so those of neighbouring bands overlap.
class band_worker {
 public:
  // One for each stream, and one for the host to fill or empty meanwhile.
  static constexpr int slot_count = 4;

  // Works on the current device. On that of `outer` the kernels take its stream, so that the user's
  // function may queue its work on either executor.
  band_worker(band_pipeline<gpu> const& pipeline, gpu const& outer, index_t budget, index_t height)
      : pipeline_(pipeline),
        height_(height),
        memory_(std::make_shared<budget_resource>(pipeline.function, outer, budget)) {}
  band_worker(band_worker const&) = delete;
  band_worker& operator=(band_worker const&) = delete;

  // After an exception, the streams may still be using the slots.
  ~band_worker() {
    for (gpu const* each : {&uploads_, &ex_, &downloads_}) {
      ignoring_errors([&] { wait(pipeline_.function, *each); });
    }
  }

  // `turn` counts this worker's bands. That of slot_count turns ago is finished.
  void upload(index_t turn, band_rows const& rows) {
    device_scope const scope(pipeline_.function, device_of(ex_));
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
    place.progress.record(pipeline_.function, uploads_);
  }

  // Also queues the download.
  void compute(index_t turn, band_rows const& rows) {
    device_scope const scope(pipeline_.function, device_of(ex_));
    slot& place = slot_of(turn);
    index_t const width = pipeline_.layout.out_row_bytes;
    check_call(pipeline_.function,
               cudaMemsetAsync(bytes(place.out), 0, place.out.bytes(), stream_of(ex_)));
    place.progress.precede(pipeline_.function, ex_);
    pipeline_.compute(ex_, rows, bytes(place.in), bytes(place.out));
    place.progress.record(pipeline_.function, ex_);

    place.progress.precede(pipeline_.function, downloads_);
    copy(downloads_, {rows.count, width}, {bytes(place.out), width},
         place.pinned_out.bytes() != 0
             ? plane<unsigned char>{bytes(place.pinned_out), width}
             : plane<unsigned char>{pipeline_.out.address(rows.first, 0), pipeline_.out.pitch});
    place.progress.record(pipeline_.function, downloads_);
  }

  void finish(index_t turn, band_rows const& rows) {
    slot const& place = slot_of(turn);
    place.progress.wait(pipeline_.function);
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
    return image.data != nullptr && gpu_can_reach(pipeline_.function, image.data) &&
           gpu_can_reach(pipeline_.function, image.address(pipeline_.layout.rows - 1, width - 1));
  }

  void prepare(slot& place) {
    char const* const function = pipeline_.function;
    band_layout const& layout = pipeline_.layout;
    index_t const in_bytes = layout.held(height_) * layout.in_row_bytes;
    index_t const out_bytes = height_ * layout.out_row_bytes;
    place.in = buffer::allocate(function, ex_, in_bytes);
    place.out = buffer::allocate(function, ex_, out_bytes);
    if (!is_pinned(pipeline_.in, layout.in_row_bytes))
      place.pinned_in = buffer::allocate_pinned(function, in_bytes);
    if (!is_pinned(pipeline_.out, layout.out_row_bytes))
      place.pinned_out = buffer::allocate_pinned(function, out_bytes);

    place.progress.record(pipeline_.function, ex_);  // in whose order the memory was allocated
    place.progress.precede(pipeline_.function, uploads_);
  }

  void copy(gpu const& on, shape2 shape, plane<unsigned char const> from,
            plane<unsigned char> to) const {
    detail::copy_plane<false>(pipeline_.function, on, shape, from, to);
  }

  band_pipeline<gpu> const& pipeline_;
  index_t height_;
  gpu const uploads_{stream{}};
  gpu const downloads_{stream{}};
  std::shared_ptr<budget_resource> memory_;
  gpu const ex_{memory_->stream(), *memory_};
  std::array<slot, slot_count> slots_;
};

}  // namespace furrow::detail::inline FURROW_MODE
