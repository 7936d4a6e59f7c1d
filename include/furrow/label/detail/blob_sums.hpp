// A blob while its pixels are being added up, and that on the CPU, which is one pass.
#pragma once

#include <furrow/kernel/public_call.hpp>
#include <furrow/kernel/walk_cpu.hpp>
#include <furrow/label/blob.hpp>

namespace furrow::detail::inline FURROW_MODE {

// Three sums and four maxima. The first row and column are kept as complements, so that those are
// maxima too, and every field starts at zero. Rows have the odd fields.
enum blob_field : int {
  blob_area,
  blob_row_sum,
  blob_col_sum,
  blob_last_row,
  blob_last_col,
  blob_not_first_row,
  blob_not_first_col,
  blob_fields
};

FURROW_HOST_DEVICE constexpr bool is_sum(int field) { return field <= blob_col_sum; }

// With a spare field, which makes those of 64 bits two whole sectors.
template <class T>
struct blob_sums {
  T at[blob_fields + 1];
};

using blob_total = blob_sums<unsigned long long>;

// The labels 1 to `last` have `totals`, which start at zero. Key is unsigned, so a negative label
// is higher than any that its type can name.
template <class Key>
struct measure_job {
  using form = as_value<Key>;

  blob_total* totals;
  Key last;
  long_divisor layer_rows;

  void put(index2 at, Key label) const {
    if (label == 0 || label > last) return;
    auto const row = static_cast<unsigned long long>(layer_rows.remainder(at.row));
    auto const col = static_cast<unsigned long long>(at.col);
    blob_total const pixel{{1, row, col, row, col, ~row, ~col}};
    for (int field = 0; field < blob_fields; ++field) {
      auto& total = totals[label - 1].at[field];
      total = is_sum(field) ? total + pixel.at[field] : greater(total, pixel.at[field]);
    }
  }
};

template <class Source, class Key>
void measure_source(public_call const& /*call*/, cpu /*ex*/, Source const& labels,
                    measure_job<Key> const& job) {
  detail::walk_in_order(labels, job);
}

// A blob, as a function of its place in the output.
struct read_blob {
  blob_total const* totals;
  index_t count;  // that have a total

  FURROW_HOST_DEVICE blob operator()(index_t i) const {
    if (i >= count || totals[i].at[blob_area] == 0) return {};
    auto const field = [&](int which) { return static_cast<index_t>(totals[i].at[which]); };
    index2 const first{~field(blob_not_first_row), ~field(blob_not_first_col)};
    return {field(blob_area),
            {first.row, first.col, field(blob_last_row) - first.row + 1,
             field(blob_last_col) - first.col + 1},
            field(blob_row_sum),
            field(blob_col_sum)};
  }
};

}  // namespace furrow::detail::inline FURROW_MODE
