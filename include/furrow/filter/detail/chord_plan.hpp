// The steps by which a block finds the least key under a footprint. A pure function, so tested
// without a GPU.
//
// A tile of keys is widened in place, so that each holds the least of 2, then 4, 8... keys along
// its row. At the right width, any chord is two of those, which may overlap (Urbach and Wilkinson,
// 2008). A footprint that reaches farther than a tile is cut into panels, each with its own.
#pragma once

#include <algorithm>
#include <cstdint>
#include <furrow/filter/footprint.hpp>
#include <furrow/kernel/geometry.hpp>
#include <utility>
#include <vector>

namespace furrow::detail {

struct chord_step {
  enum class action : std::uint8_t {
    load,   // `rows` x `width` keys, from `a` rows and `b` pixels past the output's corner
    widen,  // `rows` x `width` keys from row `a`, each with the one `b` further on
    look,   // each output takes in the keys `a` and `b` past its own place in the tile
  };

  action what;
  std::uint8_t rows;
  std::uint16_t width;
  std::int32_t a;
  std::int32_t b;
};

struct chord_plan {
  std::vector<chord_step> steps;
  int pitch;
  int rows;
};

// A block's output is so many words, of whose tile at most `most_words` fit.
struct chord_tile {
  int rows;
  int width;
  int apart;  // the words from one pixel to the next
  int most_words;

  [[nodiscard]] constexpr int most_width() const { return 2 * width; }
};

// Adds the steps for chords that fit one tile.
inline void plan_panel(chord_plan& plan, chords const& panel, chord_tile const& tile) {
  using enum chord_step::action;
  auto const add = [&](chord_step::action what, index_t rows, index_t width, index_t a, index_t b) {
    plan.steps.push_back({what, static_cast<std::uint8_t>(rows), static_cast<std::uint16_t>(width),
                          static_cast<std::int32_t>(a), static_cast<std::int32_t>(b)});
  };
  rect const bounds = bounds_of(panel);
  add(load, tile.rows + bounds.rows - 1, tile.width + (bounds.cols - 1) * tile.apart, bounds.row,
      bounds.col);

  chords left = panel;
  for (index_t span = 1; !left.empty(); span *= 2) {
    if (span > 1) {
      rect const needed = bounds_of(left);
      index_t const last = needed.col + needed.cols - span - bounds.col;
      add(widen, tile.rows + needed.rows - 1, tile.width + last * tile.apart,
          needed.row - bounds.row, span / 2 * tile.apart);
    }
    std::vector<index_t> places;
    std::erase_if(left, [&](chord const& each) {
      // One of exactly twice the span may be done now as well as later, and that saves the last
      // step.
      if (each.cols > 2 * span) return false;
      index_t const first =
          (each.row - bounds.row) * plan.pitch + (each.col - bounds.col) * tile.apart;
      places.push_back(first);
      if (each.cols > span) places.push_back(first + (each.cols - span) * tile.apart);
      return true;
    });
    for (std::size_t i = 0; i < places.size(); i += 2) {
      add(look, 0, 0, places[i], places[lesser(i + 1, places.size() - 1)]);
    }
  }
}

// The same for chords whose rows fit, in panels of `cols` columns. Each starts where there is
// something left.
inline void plan_rows(chord_plan& plan, chords left, index_t cols, chord_tile const& tile) {
  while (!left.empty()) {
    index_t const end = bounds_of(left).col + cols;
    chords panel;
    chords later;
    for (chord const& each : left) {
      index_t const inside = clamped(end - each.col, 0, each.cols);
      if (inside > 0) panel.push_back({each.row, each.col, inside});
      if (inside < each.cols) later.push_back({each.row, each.col + inside, each.cols - inside});
    }
    plan_panel(plan, panel, tile);
    left = std::move(later);
  }
}

inline chord_plan plan_chords(chords const& shape, chord_tile const& tile) {
  rect const bounds = bounds_of(shape);
  // Panels of equal size, as few as fit.
  auto const share = [](index_t all, index_t most) { return ceil_div(all, ceil_div(all, most)); };
  // Where memory is short, the widest tile would leave a panel only a row or two.
  index_t const least_rows = tile.rows + lesser<index_t>(bounds.rows, tile.rows / 8) - 1;
  index_t const widest = lesser<index_t>(tile.most_width(), tile.most_words / least_rows);
  index_t const cols = share(bounds.cols, (widest - tile.width) / tile.apart + 1);
  int const pitch = tile.width + static_cast<int>(cols - 1) * tile.apart;
  index_t const rows =
      share(bounds.rows, lesser<int>(tile.most_words / pitch, UINT8_MAX) - tile.rows + 1);

  chord_plan plan{{}, pitch, tile.rows + static_cast<int>(rows) - 1};
  for (auto first = shape.begin(); first != shape.end();) {
    auto const last = std::find_if(
        first, shape.end(), [&](chord const& each) { return each.row >= first->row + rows; });
    plan_rows(plan, {first, last}, cols, tile);
    first = last;
  }
  return plan;
}

}  // namespace furrow::detail
