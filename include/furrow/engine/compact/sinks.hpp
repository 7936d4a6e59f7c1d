// The outputs of a compaction. A "side" is the kept items or the rejected ones, and an item's
// position in an output is its rank: the number of earlier items of its side. So these sinks
// take ranks rather than positions, and are not those of expr/sink.hpp.
#pragma once

#include <furrow/core/checks.hpp>
#include <furrow/core/tuple.hpp>

namespace furrow::detail {

inline constexpr int kept_side = 0;
inline constexpr int rejected_side = 1;

// Where the rejected items go.
enum class rejects : std::uint8_t { dropped, apart, after_kept };

// Copies items. Those beyond the capacity of their side are dropped.
template <rejects Rejects, class... Ts>
struct item_sink {
  static constexpr int sides = Rejects == rejects::dropped ? 1 : 2;
  static constexpr std::size_t members = sizeof...(Ts);
  static constexpr bool follows_count = Rejects == rejects::after_kept;

  struct side {
    tuple<Ts*...> data;
    index_t capacity;
  };

  side to[sides];
  // For rejects::after_kept: the number of kept items, from an earlier pass.
  index_t const* kept_count = nullptr;
  // Whether an output starts where the input does.
  bool in_place = false;

  // Where a side's first item goes.
  [[nodiscard]] FURROW_HOST_DEVICE index_t start(int which) const {
    return follows_count && which == rejected_side ? *kept_count : 0;
  }
};

// Writes the positions of the kept items. Those beyond the capacity are dropped.
template <class Index>
struct index_sink {
  static constexpr int sides = 1;
  static constexpr std::size_t members = 0;
  static constexpr bool in_place = false;

  Index* data;
  index_t capacity;
  index_t cols;  // of the user's input, whose rows the source may have merged
  index_t rows;  // of each of its layers

  // `flat` is row * cols + col.
  FURROW_HOST_DEVICE void write(index_t at, index_t flat) const {
    if constexpr (std::is_same_v<Index, index2>) {
      data[at] = {flat / cols, flat % cols};
    } else if constexpr (std::is_same_v<Index, index3>) {
      data[at] = {flat / cols / rows, flat / cols % rows, flat % cols};
    } else {
      data[at] = static_cast<Index>(flat);
    }
  }
};

// The runs that start among a warp's items. The first of them ends an earlier warp's last run.
struct warp_runs {
  index_t rank;   // of the first among all runs
  index_t start;  // of the first, as an index into the input
  index_t count;
};

// Gives the first item of each run to `Items`, an item_sink, and writes the run's length. Lengths
// beyond the capacity are dropped.
template <class Length, class Items>
struct run_sink : Items {
  Length* lengths;
  index_t lengths_capacity;
  warp_runs* runs_of_warp = nullptr;  // scratch, on the GPU only

  // Lengths add up modulo their type's range, so a partial length may be negative.
  FURROW_HOST_DEVICE void set_length(index_t rank, index_t length) const {
    if (rank < lengths_capacity) lengths[rank] = static_cast<Length>(length);
  }
  FURROW_HOST_DEVICE void add_to_length(index_t rank, index_t more) const {
    if (rank < lengths_capacity)
      lengths[rank] = static_cast<Length>(static_cast<std::uint64_t>(lengths[rank]) +
                                          static_cast<std::uint64_t>(more));
  }
};

template <class Sink>
inline constexpr bool takes_lengths = false;
template <class Length, class Items>
inline constexpr bool takes_lengths<run_sink<Length, Items>> = true;

// Stores nothing, for a compaction that only counts.
struct null_sink {
  static constexpr int sides = 1;
  static constexpr std::size_t members = 0;
  static constexpr bool in_place = false;
};

// Where the number of items on each side goes, in the executor's space.
struct totals {
  index_t* kept;
  index_t* rejected = nullptr;
  index_t* kept_earlier = nullptr;  // the sink's kept_count, for a host that compares the two

  template <class Sink>
  FURROW_HOST_DEVICE void write([[maybe_unused]] Sink const& sink, index_t kept_count,
                                index_t item_count) const {
    *kept = kept_count;
    if (rejected != nullptr) *rejected = item_count - kept_count;
    if constexpr (requires { requires Sink::follows_count; }) {
      if (kept_earlier != nullptr) {
        *kept_earlier = *sink.kept_count;
      } else if (*sink.kept_count != kept_count) {
        detail::stop(
            "furrow::partition_async: the predicate held for %lld items and then for %lld; it is "
            "called twice, and has to give the same answers\n",
            *sink.kept_count, kept_count);
      }
    }
  }
};

}  // namespace furrow::detail
