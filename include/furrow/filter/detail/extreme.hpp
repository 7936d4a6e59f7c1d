// The least or the greatest pixel under a footprint: which way serves, and the CPU's for any shape.
#pragma once

#include <algorithm>
#include <furrow/filter/detail/extreme_of_square.hpp>
#include <furrow/filter/detail/folding.hpp>
#include <furrow/filter/detail/sliding_window.hpp>
#include <furrow/filter/detail/sort_key.hpp>
#include <furrow/filter/footprint.hpp>
#include <furrow/kernel/narrowing.hpp>
#include <vector>

#ifdef __CUDACC__
#include <furrow/filter/detail/chord_kernel.cuh>
#endif

namespace furrow::detail::inline FURROW_MODE {

// An operation for sliding windows.
template <class X>
struct least_key {
  using word = typename extreme_key<X>::type;
  static constexpr word identity = highest<word>;

  extreme_key<X> keys;

  template <class Word>
  FURROW_HOST_DEVICE static Word join(Word a, Word b) {
    return lesser(a, b);
  }
  [[nodiscard]] FURROW_HOST_DEVICE word of(X channel) const { return keys(channel); }
  template <class Y>
  [[nodiscard]] FURROW_HOST_DEVICE Y result(word least) const {
    return detail::saturate_checked<Y>(keys.value(least));
  }
};

// Each chord slides along its row.
template <class T, class Out>
void least_by_chords(public_call const& /*call*/, cpu /*ex*/, filter_batch<T, Out> const& batch,
                     chords const& shape, extreme_end end) {
  using operation = least_key<channel_t<T>>;
  using word = typename operation::word;
  constexpr int count = channel_count<T>;
  operation const op{extreme_key<channel_t<T>>(end)};
  detail::for_each_line(batch, batch.shape().rows, [&](auto const& image, auto out, index_t row) {
    rect const region = image.region;
    std::vector<word> held(static_cast<std::size_t>(batch.width()), operation::identity);
    word* const least = held.data();
    for (chord const& each : shape) {
      index2 const first{region.row + row + each.row, region.col + each.col};
      for (int c = 0; c < count; ++c) {
        detail::slide<operation>(
            region.cols, each.cols,
            [&](index_t i) {
              return op.of(detail::channel_of(image(first.row, first.col + i), c));
            },
            [&](index_t i, word key) { least[i * count + c] = lesser(least[i * count + c], key); });
      }
    }
    for (index_t i = 0; i < batch.width(); ++i) {
      detail::channels_in(out, row)[i] = op.template result<channel_t<Out>>(least[i]);
    }
  });
}

template <extreme_end End, class Call, class Ex, int Rank, class T, class Out>
void extreme_under(filter_arguments<Call, Ex, Rank, T, Out> const& args, chords const& given) {
  if (!args.has_work(bounds_of(given))) return;
  chords const shape = folded(given, face(args.image.shape()), args.image.mode);
  rect const bounds = bounds_of(shape);
  bool const is_box =
      std::ssize(shape) == bounds.rows &&
      std::ranges::all_of(shape, [&](chord const& each) { return each.cols == bounds.cols; });

  auto const unrolled = [&]<int R>(std::integral_constant<int, R> /*radius*/) {
    args.template run_unrolled<R>(
        extreme_of_square<End == extreme_end::greatest, channel_t<T>, channel_t<Out>, R>{});
  };
  if (is_box &&
      detail::with_fixed_radius<tuning::max_unrolled_radius>(square_radius(bounds), unrolled)) {
    return;
  }
  if (is_box &&
      (bounds.rows >= tuning::least_sliding_rows || bounds.cols > tuning::max_chord_cols)) {
    least_key<channel_t<T>> const op{extreme_key<channel_t<T>>(End)};
    return detail::join_boxes<T>(args, bounds, op, op);
  }
  detail::least_by_chords(args.call, args.ex, args.batch(), shape, End);
}

}  // namespace furrow::detail::inline FURROW_MODE
