// What a chain asks of a thread, and so whether it runs in one kernel and in what shape.
#pragma once

#include <furrow/stencil/detail/chain_geometry.hpp>
#include <furrow/stencil/detail/lazy_stencil.hpp>
#include <initializer_list>
#include <type_traits>
#include <utility>

namespace furrow::detail::inline FURROW_MODE {

struct chain_needs {
  bool has_windows_only = true;
  int row_margin = 0;  // along the longest path
  int col_stages = 0;  // on it, that read other columns
  int row_radius = 0;  // these are the greatest of any stage
  int col_radius = 0;
  int widest = 0;     // bytes of an element
  int exchanged = 0;  // bytes of a column that a warp needs from the one above
  int words = 0;      // registers for each pixel

  // Both at once.
  constexpr chain_needs operator+(chain_needs const& other) const {
    return {has_windows_only && other.has_windows_only, greater(row_margin, other.row_margin),
            greater(col_stages, other.col_stages),      greater(row_radius, other.row_radius),
            greater(col_radius, other.col_radius),      greater(widest, other.widest),
            greater(exchanged, other.exchanged),        words + other.words};
  }

  // These, and then values of such sizes in the place of what is held.
  [[nodiscard]] constexpr chain_needs giving(std::initializer_list<int> sizes) const {
    chain_needs made = *this;
    int given = 0;
    for (int const size : sizes) {
      made.widest = greater(made.widest, size);
      given += ceil_div(size, 4);
    }
    made.words = greater(words, given);
    return made;
  }
};

// Of a leaf, or of a source.
template <class Of>
inline constexpr chain_needs needs_of{};

template <class T>
inline constexpr chain_needs needs_of<plane<T>> = chain_needs{}.giving({size_of<T>});

template <class T>
inline constexpr chain_needs needs_of<stack<T>> = needs_of<plane<T>>;

template <int Rank, class F, class... Ts>
inline constexpr chain_needs needs_of<source<Rank, F, Ts...>> = (needs_of<leaf_t<Ts>> + ...);

template <class... Pixels>
constexpr chain_needs with_window(chain_needs input,
                                  std::type_identity<tuple<Pixels...>> /*members*/, int row_radius,
                                  int col_radius) {
  chain_needs made = input.giving({size_of<Pixels>...});
  made.row_margin += row_radius;
  made.col_stages += col_radius != 0 ? 1 : 0;
  made.row_radius = greater(made.row_radius, row_radius);
  made.col_radius = greater(made.col_radius, col_radius);
  made.exchanged = greatest(made.exchanged, row_radius * size_of<Pixels>...);
  return made;
}

template <class T>
inline constexpr int held_bytes = size_of<T>;
template <>
inline constexpr int held_bytes<void> = 0;

template <class T, class Source, class Reach, class F>
inline constexpr chain_needs needs_of<lazy_stencil<T, Source, Reach, F>> =
    chain_needs{.has_windows_only = false};

template <class T, class Source, int RowR, int ColR, class F>
inline constexpr chain_needs needs_of<lazy_stencil<T, Source, fixed_reach<RowR, ColR>, F>> =
    detail::with_window(needs_of<Source>, std::type_identity<typename value_types<Source>::type>{},
                        RowR, ColR)
        .giving({held_bytes<T>});

struct chain_plan {
  int patch_rows = 0;  // 0 if the chain does not fit a thread
  int patch_cols = 0;
  int exchange_bytes = 0;  // of shared memory, for one exchange of rows
  int registers = 0;       // for a patch with its surroundings
};

// A patch's row is one vector if it can be, and longer than a mirror reaches.
constexpr int chain_cols(chain_needs const& needs, int least_cols) {
  int const in_vector = lesser(vector_bytes / greater(needs.widest, 1), tuning::max_patch_side);
  return 1 << ceil_log2(greatest(in_vector, least_cols, needs.col_radius + 1));
}

// For a patch of about `registers`, whose rows come in groups of `row_unit`.
constexpr chain_plan plan_patch(chain_needs const& needs, int cols, int registers,
                                int row_unit = 1) {
  int const words = greater(needs.words, 1);
  int const rows =
      greater(registers / (cols * words) / row_unit * row_unit, tuning::least_chain_rows);
  int const exchange_bytes = 2 * block_size * cols * needs.exchanged;
  static_assert(tuning::least_chain_rows > tuning::max_chain_radius);
  if (!needs.has_windows_only || needs.widest > vector_bytes ||
      greater(needs.row_radius, needs.col_radius) > tuning::max_chain_radius ||
      rows * cols * words > tuning::max_chain_registers ||
      exchange_bytes > tuning::max_exchange_bytes) {
    return {};
  }
  return {rows, cols, exchange_bytes,
          (rows + 2 * needs.row_radius) * (cols + 2 * needs.col_radius) * words};
}

constexpr chain_plan plan_chain(chain_needs const& needs) {
  int const cols = chain_cols(needs, 2);
  if (cols != tuning::max_patch_side) return plan_patch(needs, cols, tuning::chain_registers);
  return plan_patch(
      needs, cols,
      needs.widest == 1 ? tuning::byte_chain_registers : tuning::narrow_chain_registers);
}

constexpr chain_plan plan_steps(chain_needs const& needs, int registers) {
  return plan_patch(needs, chain_cols(needs, tuning::least_step_cols), registers,
                    tuning::widened_rows);
}

// The overlap of tiles up to which a chain is faster in one kernel than in several. Stencils of
// bytes are bound by their instructions even as separate calls, so two of them into memory gain
// only the launch that they save.
constexpr double paying_overlap(chain_needs const& needs, index_t pixels, bool stores,
                                index_t few_pixels) {
  int const taps = (2 * needs.row_radius + 1) * (2 * needs.col_radius + 1);
  double const hidden = stores && needs.widest == 1 && needs.col_stages > 1
                            ? 1
                            : tuning::hidden_taps_per_byte * greater(needs.widest, 1) / taps;
  return lesser(tuning::max_chain_overlap, hidden) +
         static_cast<double>(few_pixels) / static_cast<double>(greater<index_t>(pixels, 1));
}

}  // namespace furrow::detail::inline FURROW_MODE
