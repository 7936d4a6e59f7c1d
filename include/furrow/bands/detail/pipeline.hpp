// A call of for_each_band as the executors see it: rows of bytes, and two functions.
#pragma once

#include <cstddef>
#include <functional>
#include <furrow/bands/band.hpp>
#include <furrow/bands/detail/plan.hpp>
#include <furrow/map/detail/runtime_copy.hpp>
#include <furrow/view/detail/source.hpp>

namespace furrow::detail::inline FURROW_MODE {

// A band's buffers are dense: the bus moves narrow rows much faster as one run.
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

  // Hands on a band's output from a buffer in host memory.
  void deliver(band_rows const& rows, unsigned char const* buffer) const {
    if (receive) return receive(rows, buffer);
    copy_in_parallel({{rows.count, layout.out_row_bytes},
                      {buffer, layout.out_row_bytes},
                      {out.address(rows.first, 0), out.pitch}});
  }
};

}  // namespace furrow::detail::inline FURROW_MODE
