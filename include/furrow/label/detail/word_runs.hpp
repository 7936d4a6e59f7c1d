// Labelling takes a mask in words of 32 pixels, and joins the words' runs of set bits. This file
// says which of them touch, for both executors.
#pragma once

#include <cstdint>
#include <furrow/core/detail/arithmetic.hpp>
#include <furrow/label/connectivity.hpp>

namespace furrow::detail {

// Column i is bit i, and the runs are numbered from the left.
struct word_runs {
  static constexpr int cols = 32;
  static constexpr int run_bits = 4;
  static constexpr int most = 1 << run_bits;

  std::uint32_t bits;

  [[nodiscard]] FURROW_HOST_DEVICE bool has(int col) const { return (bits >> col & 1U) != 0; }
  [[nodiscard]] FURROW_HOST_DEVICE std::uint32_t starts() const { return bits & ~(bits << 1); }
  [[nodiscard]] FURROW_HOST_DEVICE int count() const { return count_bits(starts()); }
  // The last run that starts no further right than `col`.
  [[nodiscard]] FURROW_HOST_DEVICE int at(int col) const {
    return count_bits(starts() << (cols - 1 - col)) - 1;
  }
};

// A bit for each pair of runs that touch, where the later of the two starts: bit i joins
// above.at(i) and below.at(i). Through a corner, a run reaches one column past its end.
FURROW_HOST_DEVICE inline std::uint32_t contacts(word_runs above, word_runs below,
                                                 connectivity neighbours) {
  int const past = neighbours == connectivity::eight ? 1 : 0;
  return (below.starts() & (above.bits | above.bits << past)) |
         (above.starts() & (below.bits | below.bits << past));
}

// What a word adds to the joins across its left edge: at most one, from the last run of a word on
// the left to the first of one on the right. Each of the two is in this row, or `up` one.
struct edge_contact {
  bool joins;
  int left_up;
  int right_up;

  FURROW_HOST_DEVICE edge_contact(word_runs above_left, word_runs above, word_runs left,
                                  word_runs own, connectivity neighbours) {
    bool const north_west = above_left.has(word_runs::cols - 1);
    bool const north = above.has(0);
    bool const west = left.has(word_runs::cols - 1);
    bool const centre = own.has(0);
    bool const touch = neighbours == connectivity::eight ? (west || north_west) && (centre || north)
                                                         : west && centre;
    // If the row above crosses the edge, contacts within the words join this row to it.
    joins = touch && !(north_west && north);
    left_up = west ? 0 : 1;
    right_up = centre ? 0 : 1;
  }
};

}  // namespace furrow::detail
