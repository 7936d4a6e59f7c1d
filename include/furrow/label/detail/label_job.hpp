// What a labelling does with its verdicts, and its side on the CPU: a union-find over all runs,
// which are numbered in the order of their first pixels.
#pragma once

#include <bit>
#include <cstdint>
#include <furrow/core/saturate.hpp>
#include <furrow/label/detail/word_runs.hpp>
#include <furrow/map/detail/engine.hpp>

namespace furrow::detail::inline FURROW_MODE {

// The labels are written only if their type holds the total.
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

class serial_labelling {
 public:
  serial_labelling(plane<bool> mask, shape2 shape, scratch_planes<cpu>& scratch)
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

  // Replaces each run's parent, which comes before it, with its label. Returns the last.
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
    parents_[greater(a, b)] = lesser(a, b);
  }

  shape2 shape_;
  index_t across_;
  plane<word_runs> words_;
  plane<index_t> first_run_;
  index_t runs_ = 0;
  index_t* parents_;
};

template <class Source, class Leaf>
void label_source(public_call const& call, cpu ex, Source const& verdicts,
                  label_job<Leaf> const& job) {
  if (verdicts.size() == 0) {
    *job.total = 0;
    return;
  }
  scratch_planes<cpu> scratch(call.name, ex);
  auto const mask = scratch.make<bool>(verdicts.given_shape());
  detail::run_map(call, ex, verdicts, detail::sink_into(detail::tuple_of(mask)));
  serial_labelling runs({mask.data, mask.pitch}, verdicts.shape(), scratch);
  runs.join(face(verdicts.given_shape()).rows, job.neighbours);
  job.report(runs.number());
  if (job.holds(*job.total)) runs.paint(job.to);
}

}  // namespace furrow::detail::inline FURROW_MODE
