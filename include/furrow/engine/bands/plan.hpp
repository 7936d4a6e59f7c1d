#pragma once

#include <cstddef>
#include <furrow/core/arithmetic.hpp>
#include <furrow/core/index.hpp>
#include <furrow/core/views.hpp>
#include <furrow/expr/sampler.hpp>
#include <furrow/runtime/buffer.hpp>
#include <furrow/runtime/error.hpp>
#include <memory>
#include <mutex>
#include <vector>

namespace furrow::detail::tuning {
// Long enough to copy at the bus's full speed, and short enough to fill the pipeline quickly.
inline constexpr index_t ample_band_bytes = 32 << 20;
// So high that its halo adds little to what a band copies.
inline constexpr index_t ample_band_halos = 8;
// Bands take a quarter of the budget, or up to half to be as high as their halo.
inline constexpr index_t usual_budget_divisor = 4;
inline constexpr index_t least_budget_divisor = 2;
}  // namespace furrow::detail::tuning

namespace furrow {

struct band_options {
  /// How many rows above and below its own a band reads.
  index_t halo = 0;
  /// The most bytes to use of each device's memory, or with `cpu` of the host's. 0 means three
  /// quarters of what is free on the device, or 1 GiB.
  index_t budget = 0;
  /// The devices that take bands in turn. None means the executor's. `cpu` ignores them.
  std::vector<int> devices{};
};

/// Whole rows of a job, in `Space`. Valid during the call that receives it.
template <class In, class Out, class Space = device>
struct band {
  rect place;                  ///< of `out`, in the whole output
  view2d<Out, Space> out;      ///< zeroed
  view2d<In const, Space> in;  ///< the same rows of the input
  /// `in` for a stencil, which then gives what it would on the whole image. It is
  /// sampler(with_halo, the input's border).region(inner), and refuses to reach beyond the halo.
  /// Reading a row beyond it directly stops a checked build.
  sampler<In, Space> src;
  /// `in` and its halo. That ends at the image's edges, except under border::wrap.
  view2d<In const, Space> with_halo;
  rect inner;  ///< of `in`, in `with_halo`
};

/// A band of a job without input.
template <class Out, class Space>
struct band<void, Out, Space> {
  rect place;
  view2d<Out, Space> out;
};

}  // namespace furrow

// How a job is cut into bands. Pure functions, so tested without a GPU.

namespace furrow::detail {

// A band's own rows, and those of the input that it holds. Under border::wrap, the latter may
// reach outside the image.
struct band_rows {
  index_t first;
  index_t count;
  index_t first_held;
  index_t held;
};

struct band_layout {
  index_t rows;
  index_t in_row_bytes;
  index_t out_row_bytes;
  index_t halo;
  bool wraps;

  // The most input rows that a band of `height` holds.
  [[nodiscard]] constexpr index_t held(index_t height) const {
    return wraps ? height + 2 * halo : min(height + 2 * halo, rows);
  }

  [[nodiscard]] constexpr band_rows band(index_t index, index_t height) const {
    index_t const first = index * height;
    index_t const count = min(height, rows - first);
    if (wraps) return {first, count, first - halo, count + 2 * halo};
    index_t const top = max<index_t>(first - halo, 0);
    return {first, count, top, min(first + count + halo, rows) - top};
  }

  // Calls visit(row among those held, row of the image, count) for each run of a band's input.
  template <class Visit>
  void for_each_held_run(band_rows const& of, Visit visit) const {
    for (index_t done = 0; done < of.held;) {
      index_t const row = ((of.first_held + done) % rows + rows) % rows;
      index_t const count = min(of.held - done, rows - row);
      visit(done, row, count);
      done += count;
    }
  }
};

// The rows in a band, when `slots` bands are in memory at once and `workers` want one each. They
// take part of the budget, and leave the rest to the user's function.
inline index_t plan_band_height(char const* function, band_layout const& layout, index_t budget,
                                index_t slots, index_t workers) {
  index_t const row_bytes = max<index_t>(layout.in_row_bytes + layout.out_row_bytes, 1);
  index_t const halo_bytes = require_bytes(function, layout.held(1) - 1, layout.in_row_bytes);
  if (budget / slots - halo_bytes < row_bytes) {
    refuse(function, "the budget is ", budget, " bytes, but the least that holds ", slots,
           " bands of one row and its halo is ",
           require_bytes(function, slots, halo_bytes + row_bytes));
  }
  auto const fitting = [&](index_t bytes) { return (bytes / slots - halo_bytes) / row_bytes; };
  index_t const widest = max<index_t>(max(layout.in_row_bytes, layout.out_row_bytes), 1);
  index_t const ample =
      max(tuning::ample_band_bytes / widest, tuning::ample_band_halos * layout.halo);
  // A band much lower than its halo would copy little else.
  index_t const allowed = max(fitting(budget / tuning::usual_budget_divisor),
                              min(fitting(budget / tuning::least_budget_divisor), layout.halo));
  return clamp(min(ample, allowed), 1, ceil_div(layout.rows, workers));
}

// A memory resource that enforces a budget.

// Allocates as `upstream` does. All of it is on that one stream, where memory that is given back
// serves the next request, so the bytes that the host counts are those that the device holds.
//
// A user's array may outlive the job, so this lives on, with the stream, while any memory is out.
class budget_resource final : public memory_resource,
                              public std::enable_shared_from_this<budget_resource> {
 public:
  // Works on the current device: as `outer` does if that is its own, or else on a new stream.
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
    auto const until_unlocked = shared_from_this();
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

}  // namespace furrow::detail
