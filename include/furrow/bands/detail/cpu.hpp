// Bands on the CPU, one after the other.
#pragma once

#include <algorithm>
#include <furrow/bands/detail/pipeline.hpp>
#include <furrow/core/detail/buffer.hpp>

namespace furrow::detail::inline FURROW_MODE {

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

}  // namespace furrow::detail::inline FURROW_MODE
