// Labelling by flooding from each new pixel, and measuring pixel by pixel.
#pragma once

#include <algorithm>
#include <furrow/engine/label/label.hpp>
#include <furrow/engine/label/measure.hpp>
#include <vector>

#include "volume/solid.hpp"

/// The blobs 1 to `count` of label(layer, row, col).
template <class Label>
std::vector<fw::blob> measured(fw::shape3 shape, index_t count, Label const& label) {
  std::vector<fw::blob> blobs(as_size(count));
  for_each_voxel(shape, [&](index_t layer, index_t row, index_t col) {
    // NOLINTNEXTLINE(bugprone-signed-char-misuse): a label may be negative
    auto const number = static_cast<index_t>(label(layer, row, col));
    if (number < 1 || number > count) return;
    fw::blob& blob = blobs[as_size(number - 1)];
    fw::rect const old = blob.area == 0 ? fw::rect{row, col, 1, 1} : blob.bounds;
    fw::index2 const first{std::min(old.row, row), std::min(old.col, col)};
    blob = {blob.area + 1,
            {first.row, first.col, std::max(old.row + old.rows, row + 1) - first.row,
             std::max(old.col + old.cols, col + 1) - first.col},
            blob.row_sum + row,
            blob.col_sum + col};
  });
  return blobs;
}

/// The labels of is_set(layer, row, col).
class flooded {
 public:
  std::vector<fw::blob> blobs;

  template <class IsSet>
  flooded(fw::shape3 shape, fw::connectivity neighbours, IsSet const& is_set)
      : labels_(shape, [&](index_t l, index_t r, index_t c) { return is_set(l, r, c) ? dry : 0; }) {
    index_t count = 0;
    for_each_voxel(shape, [&](index_t layer, index_t row, index_t col) {
      if (labels_(layer, row, col) == dry) flood(layer, {row, col}, ++count, neighbours);
    });
    blobs = measured(shape, count, labels_);
  }

  index_t operator()(index_t layer, index_t row, index_t col) const {
    return labels_(layer, row, col);
  }

 private:
  static constexpr index_t dry = -1;

  void flood(index_t layer, fw::index2 seed, index_t label, fw::connectivity neighbours) {
    index_t const rows = labels_.shape.rows;
    index_t const cols = labels_.shape.cols;
    std::vector<fw::index2> front;
    auto const wet = [&](index_t row, index_t col) {
      if (row < 0 || row >= rows || col < 0 || col >= cols) return;
      index_t& pixel = labels_.items[as_size((layer * rows + row) * cols + col)];
      if (pixel != dry) return;
      pixel = label;
      front.emplace_back(row, col);
    };
    for (wet(seed.row, seed.col); !front.empty();) {
      fw::index2 const at = front.back();
      front.pop_back();
      for (int y = -1; y <= 1; ++y) {
        for (int x = -1; x <= 1; ++x) {
          if (y * x == 0 || neighbours == fw::connectivity::eight) wet(at.row + y, at.col + x);
        }
      }
    }
  }

  solid<index_t> labels_;
};
