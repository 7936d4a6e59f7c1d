// For an image that is only some rows of a larger one: which of its rows are what they would be
// there, and how far stencils may reach. Whoever sets that also knows how to tell the user.
#pragma once

#include <cstdint>
#include <furrow/core/border.hpp>
#include <furrow/core/checks.hpp>
#include <furrow/runtime/error.hpp>

namespace furrow::detail {

struct row_limit {
  index_t first = INT64_MIN;
  index_t last = INT64_MAX;
  index_t reach = INT64_MAX;
  index_t spent = 0;  // of that, by earlier stencils of a chain
  void (*refuse)(char const* function, index_t needed, index_t reach) = nullptr;
  bool at_top = true;  // whether the image's edge is the larger one's
  bool at_bottom = true;
  bool wraps = false;  // whether rows from the other edge stand in for those past one

  [[nodiscard]] bool applies() const { return refuse != nullptr; }

  // Throws if a stencil over `bounds` reads any other from the rows of `region`.
  template <class Part>
  void require(char const* function, Part region, rect bounds) const {
    if (!applies()) return;
    index_t const needed = spent + rows_reached(bounds);
    bool const leaves = region.rows != 0 && (region.row + bounds.row < first ||
                                             region.row + region.rows - 1 + below(bounds) > last);
    if (needed > reach || leaves) refuse(function, needed, reach);
  }

  // Stops a checked build at a row beyond the limit. The image's own `rows` are all within it, and
  // are tested first because the border mapping makes the same comparison.
  FURROW_ACCESSOR void check(index_t row, index_t rows) const {
    if (detail::within(row, rows)) return;
    detail::check_bounds(row >= first && row <= last,
                         "furrow::sampler: row %lld is beyond the halo\n", row);
  }

  // For `rows` rows of which those from `top` to `bottom` are true. So is the border at an edge of
  // the larger image, as far as it does not reflect others.
  [[nodiscard]] row_limit over(index_t top, index_t bottom, index_t rows, border mode) const {
    row_limit made = *this;
    made.at_top &= top == 0;
    made.at_bottom &= bottom == rows - 1;
    bool const open =
        mode == border::constant || mode == border::clamp || (made.at_top && made.at_bottom);
    index_t const reflected = wraps ? 0 : bottom - top + (mode == border::mirror ? 0 : 1);
    made.first = !made.at_top ? top : open ? INT64_MIN : -reflected;
    made.last = !made.at_bottom ? bottom : open ? INT64_MAX : bottom + reflected;
    return made;
  }

  // For the results of a stencil over `bounds` in all `rows` rows, which `mode` then continues.
  [[nodiscard]] row_limit after(char const* function, rect bounds, index_t rows,
                                border mode) const {
    if (!applies()) return {};
    if ((mode == border::wrap) != wraps) {
      detail::refuse(function, "where only a halo of rows is held, they wrap in every stencil of ",
                     "a chain or in none");
    }
    row_limit made = over(max(first, bounds.row) - bounds.row,
                          min(last, rows - 1 + below(bounds)) - below(bounds), rows, mode);
    made.spent += rows_reached(bounds);
    return made;
  }

  // For what reads both.
  [[nodiscard]] row_limit with(row_limit const& other) const {
    row_limit made = *this;
    made.first = max(first, other.first);
    made.last = min(last, other.last);
    made.spent = max(spent, other.spent);
    made.at_top &= other.at_top;
    made.at_bottom &= other.at_bottom;
    return made;
  }

 private:
  static index_t below(rect bounds) { return bounds.row + bounds.rows - 1; }
  static index_t rows_reached(rect bounds) { return max(-bounds.row, below(bounds)); }
};

}  // namespace furrow::detail
