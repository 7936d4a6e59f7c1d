// Connected-component labelling: what both executors share, and the CPU's implementation. A mask is
// taken in words of 32 pixels, and a union-find joins the words' runs of set bits where they touch.
#pragma once

#include <furrow/engine/map.hpp>

namespace furrow {

/// Which pixels are neighbours.
enum class connectivity : std::uint8_t {
  four = 4,   ///< those that share a side
  eight = 8,  ///< those that share a side or a corner
};

namespace detail::inline FURROW_MODE {

// The runs of one word. Column i is bit i, and the runs are numbered from the left.
struct word_runs {
  static constexpr int cols = 32;
  static constexpr int run_bits = 4;
  static constexpr int max_runs = 1 << run_bits;

  std::uint32_t bits;

  [[nodiscard]] FURROW_HOST_DEVICE bool has(int col) const { return (bits >> col & 1U) != 0; }
  [[nodiscard]] FURROW_HOST_DEVICE std::uint32_t starts() const { return bits & ~(bits << 1); }
  [[nodiscard]] FURROW_HOST_DEVICE int count() const { return count_bits(starts()); }
  // The last run that starts no further right than `col`.
  [[nodiscard]] FURROW_HOST_DEVICE int at(int col) const {
    return count_bits(starts() << (cols - 1 - col)) - 1;
  }
};

// A bit for each pair of runs that touch, at the column where the later of the two starts: bit i
// joins above.at(i) and below.at(i). With eight neighbours, a run reaches one column past its end.
FURROW_HOST_DEVICE inline std::uint32_t contacts(word_runs above, word_runs below,
                                                 connectivity neighbours) {
  int const past = neighbours == connectivity::eight ? 1 : 0;
  return (below.starts() & (above.bits | above.bits << past)) |
         (above.starts() & (below.bits | below.bits << past));
}

// The union that a word needs across its left edge, if any: from the last run of a word on the left
// to the first run of one on the right. Each of the two is in this row, or one row up if its `_up`
// is 1.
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

// The outputs of a labelling. The labels are written only if their type holds the total.
template <class Leaf>
struct label_job {
  using label = typename Leaf::value_type;

  Leaf to;
  index_t* total;
  connectivity neighbours;
  bool host_checks;  // whether the caller waits for the total, and throws for it

  FURROW_HOST_DEVICE static bool holds(index_t count) {
    return !detail::integer_less(highest<label>, count);
  }

  // Called by one thread.
  FURROW_HOST_DEVICE void report(index_t count) const {
    *total = count;
    if (holds(count) || host_checks) return;
    detail::stop(
        "furrow::label_async: 'mask' has %lld blobs, but the type of 'labels' counts only to %lld; "
        "use a wider one\n",
        count, highest<label>);
  }
};

// The CPU's union-find over all runs, which are numbered in the order of their first pixels.
class serial_labelling {
 public:
  serial_labelling(plane<bool> mask, shape2 shape, scratch_arena<cpu>& scratch)
      : shape_(shape),
        across_(ceil_div(shape.cols, word_runs::cols)),
        words_(scratch.make_zeroed<word_runs>({shape.rows, across_})),
        first_run_(scratch.make<index_t>({shape.rows, across_})) {
    for (index_t row = 0; row < shape.rows; ++row) {
      for (index_t col = 0; col < shape.cols; ++col) {
        words_(row, col / word_runs::cols).bits |= std::uint32_t{mask(row, col)}
                                                   << col % word_runs::cols;
      }
      for (index_t col = 0; col < across_; ++col) {
        first_run_(row, col) = runs_;
        runs_ += words_(row, col).count();
      }
    }
    parents_ = scratch.make<index_t>({1, runs_}).data;
    for (index_t run = 0; run < runs_; ++run) parents_[run] = run;
  }

  void join(index_t layer_rows, connectivity neighbours) {
    for (index_t row = 0; row < shape_.rows; ++row) {
      for (index_t col = 0; col < across_; ++col) {
        join_word(row, col, row % layer_rows != 0, neighbours);
      }
    }
  }

  // Replaces each run's parent, which precedes it, with its label. Returns the number of labels.
  index_t number() {
    index_t count = 0;
    for (index_t run = 0; run < runs_; ++run) {
      parents_[run] = parents_[run] == run ? ++count : parents_[parents_[run]];
    }
    return count;
  }

  template <class Leaf>
  void paint(Leaf const& to) const {
    detail::parallel_for(shape_.rows, [&](index_t row) {
      auto* const labels = to.address(row, 0);
      for (index_t col = 0, run = first_run_(row, 0) - 1; col < shape_.cols; ++col) {
        word_runs const word = words_(row, col / word_runs::cols);
        auto const bit = static_cast<int>(col % word_runs::cols);
        run += word.starts() >> bit & 1U;
        labels[col] = static_cast<typename Leaf::value_type>(word.has(bit) ? parents_[run] : 0);
      }
    });
  }

 private:
  void join_word(index_t row, index_t col, bool has_above, connectivity neighbours) {
    word_runs const own = words_(row, col);
    word_runs const above = has_above ? words_(row - 1, col) : word_runs{};
    for (auto left = contacts(above, own, neighbours); left != 0; left &= left - 1) {
      int const bit = std::countr_zero(left);
      unite(first_run_(row - 1, col) + above.at(bit), first_run_(row, col) + own.at(bit));
    }
    if (col == 0) return;
    edge_contact const edge(has_above ? words_(row - 1, col - 1) : word_runs{}, above,
                            words_(row, col - 1), own, neighbours);
    if (edge.joins) {
      unite(first_run_(row - edge.left_up, col) - 1, first_run_(row - edge.right_up, col));
    }
  }

  index_t root_of(index_t run) {
    while (parents_[run] != run) run = parents_[run] = parents_[parents_[run]];
    return run;
  }

  void unite(index_t a, index_t b) {
    a = root_of(a);
    b = root_of(b);
    parents_[max(a, b)] = min(a, b);
  }

  shape2 shape_;
  index_t across_;
  plane<word_runs> words_;
  plane<index_t> first_run_;
  index_t runs_ = 0;
  index_t* parents_;
};

template <class Source, class Leaf>
void label_source(public_call const& call, cpu ex, Source const& flags,
                  label_job<Leaf> const& job) {
  if (flags.size() == 0) {
    *job.total = 0;
    return;
  }
  scratch_arena<cpu> scratch(call.name, ex);
  auto const mask = scratch.make<bool>(flags.given_shape());
  detail::run_map(call, ex, flags, detail::sink_into(detail::tuple_of(mask)));
  serial_labelling runs({mask.data, mask.pitch}, flags.shape(), scratch);
  runs.join(face(flags.given_shape()).rows, job.neighbours);
  job.report(runs.number());
  if (job.holds(*job.total)) runs.paint(job.to);
}

}  // namespace detail::inline FURROW_MODE
}  // namespace furrow
