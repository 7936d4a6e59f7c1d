// Reduces the box around each pixel at a cost that does not depend on its size: the two passes, and
// the CPU's loop. A pass slides down the columns and stores them transposed, so running it twice
// covers both axes. Unlike a running sum it never subtracts, so a NaN spoils only its own windows.
//
// An operation has:
//
//   word, identity, join(a, b)   the accumulator, and an associative and commutative operator
//   of(channel)                  a channel as a word
//   result<Y>(word)              a word as a channel of the output
#pragma once

#include <furrow/engine/filter/filter.hpp>
#include <vector>

#ifdef __CUDACC__
#include <furrow/engine/filter/sliding_kernel.cuh>
#endif

namespace furrow::detail::inline FURROW_MODE {

// The instructions per channel that both passes are worth in the model of engine/chain/model.hpp,
// given the size of a channel between them.
constexpr int sliding_cost(int middle_bytes) { return 80 + 20 * middle_bytes; }

// The join of read(-R) to read(R).
template <int R, class Read, class Join>
FURROW_ACCESSOR auto fold_line(Read const& read, Join const& join) {
  auto all = read(-R);
  FURROW_UNROLL
  for (int k = 1 - R; k <= R; ++k) all = join(all, read(k));
  return all;
}

// Calls put(i, the join of read(i) to read(i + length - 1)) for each i in [0, count). Cut into
// pieces of `length`, each window is a suffix of one and a prefix of the next (van Herk, 1992).
template <class Op, class Read, class Put>
void slide(index_t count, index_t length, Read read, Put put) {
  // A long serial sum of floats would lose precision.
  using word =
      std::conditional_t<std::is_same_v<typename Op::word, float>, double, typename Op::word>;
  std::vector<word> held(static_cast<std::size_t>(min(count, length)));
  word* const ends = held.data();
  for (index_t first = 0; first < count; first += length) {
    index_t const windows = min(count - first, length);
    word end = Op::identity;
    for (index_t i = length - 1; i >= 0; --i) {
      end = Op::template join<word>(read(first + i), end);
      if (i < windows) ends[i] = end;
    }
    word start = Op::identity;
    for (index_t i = 0; i < windows; ++i) {
      if (i != 0) start = Op::template join<word>(start, read(first + length + i - 1));
      put(first + i, static_cast<typename Op::word>(Op::join(ends[i], start)));
    }
  }
}

// The CPU's loop for a filter that computes one channel of a run of pixels at a time. For each
// channel c of each run, calls compute(first position, length, c, put), which must call
// put(i, channel c of the run's pixel i).
template <class Out, class Sink, class Compute>
void take_channel_runs(Sink const& sink, shape3 shape, Compute compute) {
  detail::take_runs(
      sink, extent_of(shape), [&](auto out, index_t row, index_t first, index_t last) {
        std::vector<channels<channel_t<Out>, channel_count<Out>>> run(
            static_cast<std::size_t>(last - first));
        for (int c = 0; c < channel_count<Out>; ++c) {
          compute(index3{row / shape.rows, row % shape.rows, first}, last - first, c,
                  [&](index_t i, channel_t<Out> value) { run.data()[i].at[c] = value; });
        }
        for (auto const& pixel : run)
          out.put({row, first++}, Sink::form::on_host(detail::join_channels<Out>(pixel)));
        return out;
      });
}

// One pass: row i of the sink gets the windows down column i of the region. Each has `length` rows,
// and starts `first` rows from its pixel.
template <class Out, class T, class Sink, class Op>
void slide_down(public_call const& /*call*/, cpu /*ex*/, filter_batch<T> const& batch,
                Sink const& sink, Op const& op, index_t first, index_t length) {
  shape3 const transposed{batch.size().layers, batch.size().cols, batch.size().rows};
  detail::take_channel_runs<Out>(sink, transposed, [&](index3 at, index_t count, int c, auto put) {
    auto const image = batch.layer(at.layer);
    index2 const start{image.region.row + first + at.col, image.region.col + at.row};
    detail::slide<Op>(
        count, length,
        [&](index_t i) { return op.of(detail::channel_of(image(start.row + i, start.col), c)); },
        [&](index_t i, typename Op::word joined) {
          put(i, op.template result<channel_t<Out>>(joined));
        });
  });
}

// Joins the pixels at `offsets`: by `down` into Middle pixels in scratch memory, then by `across`.
template <class Middle, class Job, class Down, class Across>
void join_boxes(Job const& job, rect offsets, Down const& down, Across const& across) {
  if (!job.has_work(offsets)) return;
  auto first = job.batch();
  cuboid const region = first.region;
  stage_lines const cols =
      needed_lines(col_span(region), col_span(offsets), first.shape().cols, first.mode.cols);
  first.region = with_spans(region, row_span(region), cols.span);

  scratch_arena<decltype(job.ex)> scratch(job.call.name, job.ex);
  shape3 const transposed{region.layers, cols.span.count, region.rows};
  stack<Middle> const middle = scratch.template make<Middle>(transposed);
  detail::slide_down<Middle>(job.call, job.ex, first, detail::sink_into(detail::tuple_of(middle)),
                             down, offsets.row, offsets.rows);

  filter_batch<Middle> const second{
      {detail::source_of_leaves(transposed, detail::as_input(middle)),
       {0, region.col - cols.span.first, 0, region.layers, region.cols, region.rows},
       {.rows = cols.mode},
       {}}};
  detail::slide_down<typename Job::result>(job.call, job.ex, second, job.batch_sink(), across,
                                           offsets.col, offsets.cols);
}

}  // namespace furrow::detail::inline FURROW_MODE
