// Chooses the size of the tiles for one pass of the chain kernel.
#pragma once

#include <furrow/engine/chain/estimate.hpp>
#include <furrow/engine/tiling.hpp>
#include <optional>

namespace furrow::detail::tuning {
// The most rows of a tile that the search tries.
inline constexpr int max_chain_rows = 128;
// Shorter tiles are tried until one takes this many times the best time so far.
inline constexpr double hopeless_ratio = 1.3;
}  // namespace furrow::detail::tuning

namespace furrow::detail {

// The most columns of step `s` that a tile can hold.
inline int most_cols(pass_layout const& pass, int s) {
  stage_outline const& stage = pass.stage(s);
  if (pass.shuffles(s)) return (pass.lanes(s) - 2) * stage.axes[1].patch;
  if (pass.header.is_direct && s == pass.last()) return pass.lanes(s) * stage.axes[1].patch;
  return chain_pitch(pass.limits().width, max(stage.pixel_bytes, 1));
}

// Lays the widest tile that every step can hold, narrowed so that the image's tiles are equally
// full. This and the next function return false if there is none.
inline bool choose_cols(pass_layout& pass) {
  int const unit = pass.granule(1);
  for (int stride = pass.limits().width / unit * unit; stride > 0;) {
    if (!pass.lay(1, stride)) return false;
    int excess = 0;
    for (int s = 0; s <= pass.last(); ++s) {
      int const over = pass.axis(s, 1).count - most_cols(pass, s);
      if (over > 0) excess = max(excess, ceil_div(over * stride, pass.axis(s, 1).stride));
    }
    if (excess == 0) {
      step_axis const& cols = pass.axis(pass.last(), 1);
      return pass.lay(1, round_up(ceil_div(cols.size - cols.first, pass.tiles_along(1)), unit));
    }
    stride -= round_up(excess, unit);
  }
  return false;
}

// Taller tiles overlap less, and shorter ones spread a small image over more SMs.
inline bool choose_rows(pass_layout& pass) {
  int const last = pass.last();
  int const unit = pass.granule(0);
  int const room = pass.limits().gpu.max_block_bytes();
  // A direct tile gives each thread one patch. A taller one would need more shared memory at the
  // image's edges, which all tiles would then lack as L1 cache.
  int const tallest = pass.header.is_direct
                          ? block_size / pass.lanes(last) * pass.patch_rows(last, true)
                          : tuning::max_chain_rows;
  int best = 0;
  int stride = round_up(min(tallest, pass.stage(last).axes[0].size), unit);
  while (stride > 0) {
    if (!pass.lay(0, stride) || pass.tile_count() > INT32_MAX) return false;
    if (pass.allocate(); pass.shared_bytes > room) {
      stride = min(stride - unit,
                   static_cast<int>(index_t{stride} * room / pass.shared_bytes) / unit * unit);
      continue;
    }
    double const clocks = estimated_clocks(pass);
    if (best == 0 || clocks < pass.clocks) best = stride, pass.clocks = clocks;
    if (clocks > tuning::hopeless_ratio * pass.clocks) break;
    stride -= round_up(ceil_div(stride, 16), unit);
  }
  if (best == 0) return false;
  pass.lay(0, best);
  pass.allocate();
  return true;
}

// The fastest layout for some stages, if they can be one pass. The arguments are pass_layout's.
inline std::optional<chain_layout> best_layout(std::vector<stage_outline> const& all,
                                               std::vector<int> const& members, bool stores,
                                               chain_limits const& limits) {
  std::optional<chain_layout> best;
  auto const consider = [&](bool by_pixels) {
    pass_layout pass(all, members, stores, by_pixels, limits);
    if (!pass.fits_program() || !choose_cols(pass)) return;
    pass.choose_inlining();
    // Shuffles and direct tiles allow fewer columns, so those are chosen again.
    if (!choose_cols(pass) || !choose_rows(pass) || (best && best->clocks <= pass.clocks)) return;
    pass.finish();
    pass.memory_clocks = memory_clocks(pass);
    best = std::move(static_cast<chain_layout&>(pass));
  };
  consider(false);
  // A small image has too few patches for all threads, and one patch can take a long time.
  if (is_small_work(shape2(1, static_cast<index_t>(all.data()[members.back()].pixels))))
    consider(true);
  return best;
}

}  // namespace furrow::detail
