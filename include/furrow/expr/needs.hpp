// Which part of its input a part of a stencil's result needs. Regions, bands, steps and the scratch
// images between two passes all ask here, and so does the pass over a chain in
// engine/chain/layout.hpp.
#pragma once

#include <furrow/core/bordered.hpp>
#include <furrow/runtime/error.hpp>

namespace furrow::detail {

// Consecutive positions, or offsets, along one axis.
struct axis_span {
  index_t first;
  index_t count;

  [[nodiscard]] FURROW_HOST_DEVICE constexpr index_t last() const { return first + count - 1; }

  [[nodiscard]] FURROW_HOST_DEVICE constexpr bool lies_within(index_t size) const {
    return range_within(first, count, size);
  }
};

// One axis of a rect or a cuboid.
FURROW_HOST_DEVICE constexpr axis_span layer_span(cuboid part) { return {part.layer, part.layers}; }
FURROW_HOST_DEVICE constexpr axis_span row_span(auto part) { return {part.row, part.rows}; }
FURROW_HOST_DEVICE constexpr axis_span col_span(auto part) { return {part.col, part.cols}; }

// The part with other rows and columns.
template <class Part>
constexpr Part with_spans(Part part, axis_span rows, axis_span cols) {
  part.row = rows.first;
  part.rows = rows.count;
  part.col = cols.first;
  part.cols = cols.count;
  return part;
}

// The positions that a stencil with these offsets reads for `outputs`. They may lie outside.
FURROW_HOST_DEVICE constexpr axis_span reached(axis_span outputs, axis_span offsets) {
  return {outputs.first + offsets.first, outputs.count + offsets.count - 1};
}

// The inverse: the outputs that read only `inputs`. Their count is negative if the offsets are
// wider.
FURROW_HOST_DEVICE constexpr axis_span covered(axis_span inputs, axis_span offsets) {
  return {inputs.first - offsets.first, inputs.count - offsets.count + 1};
}

// What an earlier stage has to compute of its `size` positions, so that a later one finds `outputs`
// and all that they read. Past an edge the border may read any position, so then it is all of them.
constexpr axis_span needed(axis_span outputs, axis_span offsets, index_t size) {
  index_t const before = min<index_t>(offsets.first, 0);
  axis_span const read = reached(outputs, {before, max<index_t>(offsets.last(), 0) - before + 1});
  return read.lies_within(size) ? read : axis_span{0, size};
}

// The lines that an earlier stage computes, and the border under which a later one reads them.
struct stage_lines {
  axis_span span;
  border mode;
};

// `needed`, where the earlier stage works on each line alone, as a separable filter's does. It can
// then compute lines outside the image too, and does so if that makes fewer.
constexpr stage_lines needed_lines(axis_span outputs, axis_span offsets, index_t size,
                                   border mode) {
  stage_lines const read{reached(outputs, offsets), border::clamp};
  // All lines of the constant give one result, but that is not the constant. So one is computed at
  // each end, and the later stage clamps to it.
  stage_lines const all = mode == border::constant ? stage_lines{{-1, size + 2}, border::clamp}
                                                   : stage_lines{{0, size}, mode};
  return all.span.count < read.span.count ? all : read;
}

// ---- The rows of a band that are valid; see row_limit

inline index_t radius_of(axis_span offsets) { return max(-offsets.first, offsets.last()); }

FURROW_OUTLINED inline void require_valid_span(char const* function, row_limit const& limit,
                                               axis_span outputs, axis_span offsets) {
  if (index_t const total = limit.spent + radius_of(offsets); total > limit.halo) {
    refuse(function, "the stencil reaches ", total, " rows, but the band's halo is ", limit.halo,
           "; raise band_options::halo");
  }
  axis_span const read = reached(outputs, offsets);
  if (outputs.count != 0 && (read.first < limit.first || read.last() > limit.last)) {
    refuse(function, "the stencil reaches beyond the band's halo from this region; compute fewer ",
           "rows, or raise band_options::halo");
  }
}

// Throws if a stencil with these offsets reads an invalid row for `region`.
template <class Part>
void require_valid_rows(char const* function, row_limit const& limit, Part region, rect offsets) {
  if (limit.applies()) require_valid_span(function, limit, row_span(region), row_span(offsets));
}

// The limit of an image of `rows` rows, of which those from `top` to `bottom` are valid. So is the
// border at an edge of the larger image, as far as it reflects valid rows.
inline row_limit limited_to(row_limit made, index_t top, index_t bottom, index_t rows,
                            border mode) {
  made.at_top &= top == 0;
  made.at_bottom &= bottom == rows - 1;
  bool const open =
      mode == border::constant || mode == border::clamp || (made.at_top && made.at_bottom);
  index_t const reflected = made.wraps ? 0 : bottom - top + (mode == border::mirror ? 0 : 1);
  made.first = !made.at_top ? top : open ? INT64_MIN : -reflected;
  made.last = !made.at_bottom ? bottom : open ? INT64_MAX : bottom + reflected;
  return made;
}

// The limit of a stencil's result on all `rows` rows, if that is then read under `mode`.
inline row_limit limit_after(char const* function, row_limit const& limit, rect offsets,
                             index_t rows, border mode) {
  if (!limit.applies()) return {};
  if ((mode == border::wrap) != limit.wraps) {
    refuse(function, "where only a halo of rows is held, they wrap in every stencil of ",
           "a chain or in none");
  }
  axis_span const read = reached({0, rows}, row_span(offsets));
  index_t const top = max(limit.first, read.first);
  axis_span const valid = covered({top, min(limit.last, read.last()) - top + 1}, row_span(offsets));
  row_limit made = limited_to(limit, valid.first, valid.last(), rows, mode);
  made.spent += radius_of(row_span(offsets));
  return made;
}

// The limit of a zip of two images.
inline row_limit common_limit(row_limit made, row_limit const& other) {
  made.first = max(made.first, other.first);
  made.last = min(made.last, other.last);
  made.spent = max(made.spent, other.spent);
  made.at_top &= other.at_top;
  made.at_bottom &= other.at_bottom;
  return made;
}

}  // namespace furrow::detail
