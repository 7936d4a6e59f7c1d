// The order in which the blocks of the chain kernel take the tiles of a layer.
#pragma once

#include <furrow/block/geometry.hpp>

namespace furrow::detail {

// A tile at an edge of the image can take eight times as long as an inner one. If it started among
// the last, the GPU would wait for it alone (the tail effect). So the last rows of inner tiles come
// after all others. The rest stay in rows, in which the instructions of the edges overlap with the
// others' loads.
//
//   3 3 3 3 3 3     Tiles start in this order:
//   3 3 3 3 3 3     1 beside the late ones, 2 below them,
//   1 4 4 4 4 1     3 from the top, and 4 the late ones.
//   2 2 2 2 2 2
class tile_order {
 public:
  struct place {
    int row;
    int col;
  };

  tile_order() = default;

  // For `rows` by `cols` tiles, of which about `late` inner ones come last.
  tile_order(int rows, int cols, int_span inner_rows, int_span inner_cols, int late)
      : rows_(rows), across_(cols) {
    if (inner_rows.size() > 0 && inner_cols.size() > 0) {
      late_rows_ = inner_rows.within(inner_rows.end - ceil_div(late, inner_cols.size()), rows);
      late_cols_ = inner_cols;
    }
    across_late_ = divisor(late_cols_.size());
    across_sides_ = divisor(cols - late_cols_.size());
    sides_ = late_rows_.size() * (cols - late_cols_.size());
    first_late_ = rows * cols - late_rows_.size() * late_cols_.size();
  }

  [[nodiscard]] FURROW_ACCESSOR place operator[](int i) const {
    if (i >= first_late_) {
      auto const [row, col] = in_rows(i - first_late_, across_late_);
      return {late_rows_.first + row, late_cols_.first + col};
    }
    if (i >= sides_) {
      auto const [row, col] = in_rows(i - sides_, across_);
      return {late_rows_.end + row - (late_rows_.end + row < rows_ ? 0 : rows_), col};
    }
    auto const [row, col] = in_rows(i, across_sides_);
    return {late_rows_.first + row, col + (col < late_cols_.first ? 0 : late_cols_.size())};
  }

 private:
  FURROW_ACCESSOR static place in_rows(int i, divisor const& across) {
    index2 const at = across.divide(static_cast<unsigned>(i));
    return {static_cast<int>(at.row), static_cast<int>(at.col)};
  }

  int rows_ = 0;
  int_span late_rows_{0, 0};
  int_span late_cols_{0, 0};
  int sides_ = 0;  // the tiles on either side of the late ones
  int first_late_ = 0;
  divisor across_;
  divisor across_late_;
  divisor across_sides_;
};

}  // namespace furrow::detail
