// Joins all pixels of a box around each, at a cost that does not depend on the box, and the side of
// that on the CPU. A pass joins windows down the columns and stores them as rows, so the same pass
// twice takes both directions. Nothing is ever subtracted, so a NaN spoils only its own windows.
//
// An operation has:
//
//   word, identity, join(a, b)   what is joined, and how, in any order
//   of(channel)                  a channel as a word
//   result<Y>(word)              a word as a channel of the output
#pragma once

#include <furrow/engine/filter/arguments.hpp>
#include <furrow/engine/walk_cpu.hpp>
#include <type_traits>
#include <vector>

#ifdef __CUDACC__
#include <furrow/engine/filter/sliding_kernel.cuh>
#endif

namespace furrow::detail::inline FURROW_MODE {

// Calls put(i, the join of read(i) to read(i + length - 1)) for each i in [0, count). Cut into
// pieces of `length`, each window is the end of one and the start of the next (van Herk, 1992).
template <class Op, class Read, class Put>
void slide(index_t count, index_t length, Read read, Put put) {
  // Such long sums of floats would drift.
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

// Calls visit(the layer's image, the layer's output, line) for `lines` lines of every layer.
template <class T, class Out, class Visit>
void for_each_line(filter_batch<T, Out> const& batch, index_t lines, Visit visit) {
  detail::parallel_for(batch.shape().layers * lines, [&](index_t i) {
    visit(batch.image.layer(i / lines), batch.out.layer(i / lines), i % lines);
  });
}

// Row i of the output gets the windows down column i, which start `first` rows from their pixels.
template <class T, class Out, class Op>
void slide_down(public_call const& /*call*/, cpu /*ex*/, filter_batch<T, Out> const& batch,
                Op const& op, index_t first, index_t length) {
  constexpr int count = channel_count<T>;
  detail::for_each_line(batch, batch.shape().cols, [&](auto const& image, auto out, index_t col) {
    rect const region = image.region;
    for (int c = 0; c < count; ++c) {
      detail::slide<Op>(
          region.rows, length,
          [&](index_t i) {
            return op.of(detail::channel_of(image(region.row + first + i, region.col + col), c));
          },
          [&](index_t i, typename Op::word joined) {
            detail::channels_in(out, col)[i * count + c] =
                op.template result<channel_t<Out>>(joined);
          });
    }
  });
}

// Joins the pixels at `bounds` by `down` into Middle pixels in scratch memory, and those by
// `across`.
template <class Middle, class Call, class Ex, int Rank, class T, class Out, class Down,
          class Across>
void join_boxes(filter_arguments<Call, Ex, Rank, T, Out> const& args, rect bounds, Down const& down,
                Across const& across) {
  if (!args.has_work(bounds)) return;
  auto first = args.batch().image;
  cuboid const region = first.region;
  middle_lines const cols = plan_middle_lines(region.col, region.cols, bounds.col, bounds.cols,
                                              first.shape().cols, first.mode.cols);
  first.region.col = cols.first;
  first.region.cols = cols.count;

  scratch_arena<Ex> scratch(args.call.name, args.ex);
  shape3 const transposed{region.layers, cols.count, region.rows};
  stack<Middle> const middle = scratch.template make<Middle>(transposed);
  detail::slide_down(args.call, args.ex, filter_batch<T, Middle>{first, middle}, down, bounds.row,
                     bounds.rows);

  stored_image<3, Middle> const second{
      detail::source_of_leaves(transposed, detail::as_input(middle)),
      {0, region.col - cols.first, 0, region.layers, region.cols, region.rows},
      {.rows = cols.mode},
      {}};
  detail::slide_down(args.call, args.ex, filter_batch<Middle, Out>{second, args.batch().out},
                     across, bounds.col, bounds.cols);
}

}  // namespace furrow::detail::inline FURROW_MODE
