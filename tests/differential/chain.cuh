// A random chain of calls, each of which takes the output of an earlier one. All are queued without
// a wait, while plain loops do the same to the arena's mirror.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <furrow/compact.cuh>
#include <furrow/label.cuh>
#include <furrow/reduce.cuh>
#include <furrow/scan.cuh>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include "differential/functions.cuh"
#include "filter/compiled.hpp"
#include "label/reference.hpp"
#include "stencil/reference.hpp"
#include "support/functions.hpp"

template <class Ex, class T>
class chain {
 public:
  static constexpr int most_calls = 4;
  /// How many blocks of `room` bytes the arena has to hold.
  static constexpr index_t most_blocks = 2 + 2 * most_calls;

  chain(Ex ex, arena<Ex>& memory, index_t room)
      : ex_(ex), memory_(memory), room_(room), now_(place<T>(draw_shape())) {}

  /// Queues the calls, and returns their names.
  std::string run() {
    std::vector<void (chain::*)()> calls{
        &chain::fill,         &chain::tabulate,     &chain::copy,
        &chain::transform,    &chain::reduce,       &chain::compact,
        &chain::split,        &chain::partition,    &chain::where,
        &chain::sample,       &chain::pattern,      &chain::window<1, 1>,
        &chain::window<2, 3>, &chain::window<9, 9>, &chain::tabulate_narrowly,
        &chain::swap,         &chain::scan};
    if constexpr (std::is_same_v<T, u8>) {
      calls.insert(calls.end(), {&chain::erode, &chain::box_mean, &chain::median, &chain::correlate,
                                 &chain::histogram, &chain::label});
    }
    if constexpr (std::is_same_v<T, u8> || std::is_same_v<T, u32>) {
      calls.insert(calls.end(), {&chain::reduce_lines, &chain::run_lengths, &chain::expand});
    }
    if constexpr (sizeof(T) <= 4 && sizeof(T) != 2) {
      calls.insert(calls.end(), {&chain::lazy_windows, &chain::lazy_diamond, &chain::lazy_scales,
                                 &chain::iterate});
    }
    for (index_t left = 1 + draw(most_calls); left > 0; --left) {
      (this->*calls[as_size(draw(std::ssize(calls)))])();
    }
    return log_;
  }

 private:
  using space = typename Ex::space;
  using block = placed<T, space>;
  static constexpr index_t most_padding = 16;

  void fill() {
    note("fill");
    block const part = now_.sub(draw_part());
    T const value = from_number<T>(draw(1 << 20));
    fw::fill(ex_, part.view, value);
    predict(part, [&](index_t /*row*/, index_t /*col*/) { return value; });
  }

  void tabulate() {
    note("tabulate");
    block const part = now_.sub(draw_part());
    fw::tabulate(ex_, part.view, from_place<T>{});
    predict(part, from_place<T>{});
  }

  // A part that the parameters cannot count is refused, and stays as it is.
  void tabulate_narrowly() {
    note("narrow");
    block const part = now_.sub(draw_part());
    try {
      fw::tabulate(ex_, part.view, from_narrow_place<T, u8>{});
    } catch (fw::invalid_argument const&) {
      log_ += " refused";
    }
    if (part.view.rows() <= 256 && part.view.cols() <= 256) predict(part, from_place<T>{});
  }

  void swap() {
    note("swap");
    block const other = place<T>(shape());
    fw::transform(ex_, fw::zip(now_.view, other.view), fw::zip(now_.view, other.view),
                  swap_references{});
    for (index_t i = 0; i < other.view.size(); ++i) std::swap(now_[i], other[i]);
  }

  void copy() {
    note("copy");
    block const out = place<T>(shape());
    fw::copy(ex_, now_.view, out.view);
    now_ = predict(out, now_);
  }

  void transform() {
    note("transform");
    block const other = place<T>(shape());
    block const out = draw(2) == 0 ? now_ : place<T>(shape());
    fw::transform(ex_, fw::zip(now_.view, other.view), out.view, mix{});
    now_ = predict(out, [&](index_t r, index_t c) { return mix{}(now_(r, c), other(r, c)); });
  }

  void reduce() {
    note("reduce");
    auto const sum = memory_.template items<index_t>(1);
    fw::reduce_async(ex_, now_.view, sum.line(), index_t{5}, add{}, first_byte_of{});
    sum[0] = 5;
    for (T const& item : now_.items()) sum[0] += first_byte(item);
  }

  void reduce_lines() {
    note("lines");
    bool const of_rows = draw(2) == 0;
    index_t const lines = of_rows ? shape().rows : shape().cols;
    if (lines > most_cols<T>(1)) return;
    block const out = place<T>({1, lines});
    of_rows ? fw::reduce_rows(ex_, now_.view, out.line(), 5, add_bytes{})
            : fw::reduce_cols(ex_, now_.view, out.line(), 5, add_bytes{});
    predict(out, [](index_t, index_t) { return T{5}; });
    for (index_t i = 0; i < now_.view.size(); ++i) {
      T& sum = out[of_rows ? i / shape().cols : i % shape().cols];
      sum = add_bytes{}(sum, now_[i]);
    }
  }

  void histogram() {
    note("histogram");
    auto const counts = place<int>({1, std::min(draw(300), most_cols<int>(1))});
    fw::histogram(ex_, now_.view, counts.line());
    predict_list(counts, std::vector<int>(300));
    for (T const item : now_.items()) {
      if (item < counts.view.size()) ++counts[item];
    }
  }

  // In place, if the blobs are so few that a byte numbers them.
  void label() {
    note("label");
    keeps const pred = draw_predicate();
    auto const neighbours = draw(2) == 0 ? fw::connectivity::four : fw::connectivity::eight;
    flooded const expected({1, shape().rows, shape().cols}, neighbours,
                           [&](index_t, index_t r, index_t c) { return pred(now_(r, c)); });
    if (expected.blobs.size() <= 255) {
      fw::label_async(ex_, fw::lazy::transform<bool>(now_.view, pred), now_.view,
                      expect_total(expected.blobs), neighbours);
      predict(now_, [&](index_t r, index_t c) { return static_cast<T>(expected(0, r, c)); });
    }
    auto const blobs = place_list<fw::blob>(expected.blobs);
    fw::measure_blobs(ex_, now_.view, blobs.line(), fw::truncated);
    predict_list(blobs, measured({1, shape().rows, shape().cols}, blobs.view.size(),
                                 [&](index_t, index_t r, index_t c) { return now_(r, c); }));
  }

  void scan() {
    note("scan");
    auto sums = now_.items();
    block const out = draw(2) == 0 ? now_ : place<T>(shape());
    if (draw(2) == 0) {
      fw::inclusive_scan(ex_, now_.view, out.view, add_bytes{});
      std::partial_sum(sums.begin(), sums.end(), sums.begin(), add_bytes{});
    } else {
      T sum = from_number<T>(draw(1 << 20));
      fw::exclusive_scan(ex_, now_.view, out.view, sum, add_bytes{});
      for (T& each : sums) sum = add_bytes{}(sum, std::exchange(each, sum));
    }
    now_ =
        predict(out, [&](index_t r, index_t c) { return sums[as_size(r * out.view.cols() + c)]; });
  }

  void run_lengths() {
    note("runs");
    std::vector<T> firsts;
    std::vector<int> sizes;
    for (T const item : now_.items()) {
      if (firsts.empty() || firsts.back() != item) {
        firsts.push_back(item);
        sizes.push_back(0);
      }
      ++sizes.back();
    }
    bool const in_place = shape().rows == 1 && shape().cols <= most_cols<int>(1) && draw(2) == 0;
    block const out = in_place ? now_ : place_list<T>(firsts);
    if (draw(2) == 0) {
      fw::unique_async(ex_, now_.view, out.line(), expect_total(firsts));
    } else {
      auto const lengths = in_place ? place<int>(shape()) : place_list<int>(sizes);
      fw::run_lengths_async(ex_, now_.view, out.line(), lengths.line(), expect_total(firsts));
      predict_list(lengths, sizes);
    }
    now_ = out.sub({0, 0, 1, predict_list(out, firsts)});
  }

  // Its items come in runs of three, for the calls after it.
  void expand() {
    note("expand");
    rare_count const count{draw_predicate().in_256};
    std::vector<T> items;
    for (index_t i = 0; i < now_.view.size(); ++i) {
      for (index_t k = 0; k < count(now_[i]); ++k) items.push_back(from_thirds<T>{}(i, k));
    }
    block const out = place_list<T>(items);
    fw::expand_async(ex_, fw::lazy::transform<int>(now_.view, count), out.line(),
                     expect_total(items), from_thirds<T>{});
    now_ = out.sub({0, 0, 1, predict_list(out, items)});
  }

  void compact() {
    note("compact");
    keeps const pred = draw_predicate();
    auto const kept = select(pred);
    // The output is counted on the executor, and then changed as far as that count.
    block const out = shape().rows == 1 && draw(2) == 0 ? now_ : place_list<T>(kept);
    auto const total = expect_total(kept);
    fw::compact_async(ex_, now_.view, out.line(), total, pred);
    fw::transform(ex_, fw::counted(out.line(), total, fw::truncated), out.line(), stir{});
    index_t const size = predict_list(out, kept);
    now_ = predict(out.sub({0, 0, 1, size}), [&](index_t, index_t i) { return stir{}(out[i]); });
  }

  void split() {
    note("split");
    keeps const pred = draw_predicate();
    auto const kept = select(pred);
    auto const rest = select(std::not_fn(pred));
    bool const in_place = shape().rows == 1 && draw(2) == 0;
    block const yes = in_place ? place<T>(shape()) : place_list<T>(kept);
    block const no = in_place ? now_ : place_list<T>(rest);
    fw::split_async(ex_, now_.view, yes.line(), no.line(), expect_total(kept), pred);
    predict_list(yes, kept);
    predict_list(no, rest);
    now_ = draw(2) == 0 ? yes : no;
  }

  void partition() {
    note("partition");
    keeps const pred = draw_predicate();
    auto items = now_.items();
    block const out = place<T>({1, items.size()});
    fw::partition_async(ex_, now_.view, out.line(), expect_total(select(pred)), pred);
    std::stable_partition(items.begin(), items.end(), pred);
    predict_list(out, items);
    now_ = out;
  }

  void where() {
    note("where");
    keeps const pred = draw_predicate();
    std::vector<int> places;
    for (int i = 0; i < now_.view.size(); ++i) {
      if (pred(now_[i])) places.push_back(i);
    }
    auto const out = place_list<int>(places);
    fw::where_async(ex_, now_.view, out.line(), expect_total(places), pred);
    fw::count_async(ex_, now_.view, expect_total(places), pred);
    predict_list(out, places);
  }

  void sample() {
    note("sample");
    auto const taps = draw_pattern();
    auto from = draw_source();
    from.part.cols = std::min(from.part.cols, most_cols<T>(1) / taps.size());
    index_t const cols = from.part.cols * taps.size();
    from.part.rows = std::min(from.part.rows, room_ / (cols * bytes_of<T> + most_padding));
    block const out = place<T>({from.part.rows, cols});
    fw::sample(ex_, from.sampler(), out.view, taps);
    now_ = predict(out, [&](index_t row, index_t col) {
      fw::index2 const tap = taps[col % taps.size()];
      return from(row + tap.row, col / taps.size() + tap.col);
    });
  }

  void pattern() {
    auto const taps = draw_pattern();
    apply(
        "pattern", [&](auto src, auto out) { fw::stencil(ex_, src, out, taps, mix_samples{}); },
        [&](auto read) { return fold_taps(taps, read, mix{}); });
  }

  template <int RowR, int ColR>
  void window() {
    mix_corners<RowR, ColR> const f;
    apply(
        "window", [&](auto src, auto out) { fw::stencil<RowR, ColR>(ex_, src, out, f); },
        [](auto read) { return corners<RowR, ColR>(read); });
  }

  // A map, a window and another, of which only the last is stored.
  void lazy_windows() {
    note("lazy");
    block const other = place<T>(shape());
    auto const mixed = fw::lazy::transform<T>(fw::zip(now_.view, other.view), mix{});
    now_ =
        imagine(0, shape(), [&](index_t r, index_t c) { return mix{}(now_(r, c), other(r, c)); });

    source const first = draw_source();
    auto const middle = fw::lazy::stencil<T, 2, 1>(first.sampler(mixed), mix_corners<2, 1>{});
    now_ = imagine(1, first.shape(), first.applying([](auto read) { return corners<2, 1>(read); }));

    source const second = draw_source();
    block const out = place<T>(second.shape());
    fw::stencil<1>(ex_, second.sampler(middle), out.view, mix_corners<1, 1>{});
    now_ = predict(out, second.applying([](auto read) { return corners<1, 1>(read); }));
  }

  // A window that two others read, each under its own border, and a map of those two.
  void lazy_diamond() {
    note("diamond");
    source const first = draw_source();
    auto const top = fw::lazy::stencil<T, 1>(first.sampler(), mix_corners<1, 1>{});
    now_ = imagine(0, first.shape(), first.applying([](auto read) { return corners<1, 1>(read); }));

    source const left = draw_source();
    source right = draw_source();
    right.part = left.part;
    block const out = place<T>(left.shape());
    fw::transform(ex_,
                  fw::zip(fw::lazy::stencil<T, 1>(left.sampler(top), mix_corners<1, 1>{}),
                          fw::lazy::stencil<T, 2, 1>(right.sampler(top), mix_corners<2, 1>{})),
                  out.view, mix{});
    auto const of_left = left.applying([](auto read) { return corners<1, 1>(read); });
    auto const of_right = right.applying([](auto read) { return corners<2, 1>(read); });
    now_ = predict(out, [&](index_t r, index_t c) { return mix{}(of_left(r, c), of_right(r, c)); });
  }

  // A window at every few pixels, repeated, cut back to its size, and read by another. Bytes go
  // through a lazy filter instead of the last.
  void lazy_scales() {
    note("scales");
    fw::shape2 const steps = draw(2) == 0 ? fw::shape2{2, 2} : fw::shape2{1 + draw(3), 1 + draw(5)};
    source const first = draw_source();
    auto const small = fw::lazy::stencil<T, 1>(first.sampler().every(steps), mix_corners<1, 1>{});
    auto const large = fw::lazy::repeat(small, steps).sub({0, 0, first.part.rows, first.part.cols});
    auto const at = first.applying([](auto read) { return corners<1, 1>(read); });
    now_ = imagine(0, first.shape(), [&](index_t r, index_t c) {
      return at(r - r % steps.rows, c - c % steps.cols);
    });

    source const second = draw_source();
    block const out = place<T>(second.shape());
    if constexpr (std::is_same_v<T, u8>) {
      auto const taps = fw::pattern::box(draw(6));
      fw::copy(ex_, fw::lazy::erode<T>(second.sampler(large), taps), out.view);
      now_ = predict(out, second.applying([&](auto read) {
        return fold_taps(taps, read, [](T a, T b) { return std::min(a, b); });
      }));
    } else {
      fw::stencil<1>(ex_, second.sampler(large), out.view, mix_corners<1, 1>{});
      now_ = predict(out, second.applying([](auto read) { return corners<1, 1>(read); }));
    }
  }

  void iterate() {
    note("iterate");
    source from = draw_source();
    index_t const steps = draw(draw(8) == 0 ? 20 : 4);
    block const out = from.shape() == shape() && draw(2) == 0 ? now_ : place<T>(from.shape());
    fw::iterate<1>(ex_, from.sampler(), out.view, steps, fw::outside::stepped, mix_corners<1, 1>{});

    fw::rect const part = std::exchange(from.part, {0, 0, shape().rows, shape().cols});
    for (index_t step = 0; step < steps; ++step) {
      from.image =
          imagine(step % 2, shape(), from.applying([](auto read) { return corners<1, 1>(read); }));
    }
    now_ = predict(out, from.image.sub(part));
  }

  template <int RowR, int ColR, class Read>
  static T corners(Read read) {
    return mix{}(mix{}(read(-RowR, -ColR), read(RowR, ColR)),
                 mix{}(read(0, 0), mix{}(read(RowR, -ColR), read(-RowR, ColR))));
  }

  // A block that is in no memory of the executor's: it has only a mirror, in one of two rooms.
  template <class F>
  block imagine(index_t room, fw::shape2 size, F f) {
    std::vector<T>& mirror = imagined_[room];
    mirror.resize(as_size(size.rows * size.cols));
    return predict({{fw::detail::unchecked_t{}, mirror.data(), size, size.cols * bytes_of<T>},
                    reinterpret_cast<u8*>(mirror.data()),
                    size.cols * bytes_of<T>},
                   f);
  }

  void erode() {
    auto const taps = draw(2) == 0 ? draw_pattern() : fw::pattern::box(draw(8));
    apply(
        "erode", [&](auto src, auto out) { compiled::erode(ex_, src, out, taps); },
        [&](auto read) { return fold_taps(taps, read, [](T a, T b) { return std::min(a, b); }); });
  }

  void box_mean() {
    fw::shape2 box{1 + draw(3), 1 + draw(40)};
    if (draw(2) == 0) std::swap(box.rows, box.cols);
    apply(
        "box_mean", [&](auto src, auto out) { compiled::box_mean(ex_, src, out, box); },
        [&](auto read) {
          double sum = 0;
          for (index_t i = 0; i < box.rows * box.cols; ++i) {
            sum += read(i / box.cols - box.rows / 2, i % box.cols - box.cols / 2);
          }
          return static_cast<T>(std::nearbyint(sum / static_cast<double>(box.rows * box.cols)));
        });
  }

  void median() {
    apply(
        "median", [&](auto src, auto out) { compiled::median<1>(ex_, src, out); },
        [&](auto read) {
          std::array<T, 9> values{};
          for (int i = 0; i < 9; ++i) values[as_size(i)] = read(i / 3 - 1, i % 3 - 1);
          std::ranges::sort(values);
          return values[4];
        });
  }

  void correlate() {
    index_t const rows = 1 + draw(7);
    index_t const cols = draw(2) == 0 ? rows : 1 + draw(7);
    std::vector<float> weights(as_size(rows * cols));
    for (float& weight : weights) weight = static_cast<float>(draw(3) - 1);
    fw::view2d<float const, fw::host> const view{weights.data(), {rows, cols}};
    apply(
        "correlate", [&](auto src, auto out) { compiled::correlate(ex_, src, out, view); },
        [&](auto read) {
          int sum = 0;
          for (index_t i = 0; i < rows * cols; ++i) {
            sum += static_cast<int>(weights[as_size(i)]) *
                   read(i / cols - rows / 2, i % cols - cols / 2);
          }
          return static_cast<T>(std::clamp(sum, 0, 255));
        });
  }

  // A region of the current block, with a border.
  struct source {
    block image;
    fw::borders mode;
    T outside;
    fw::rect part;

    [[nodiscard]] fw::shape2 shape() const { return {part.rows, part.cols}; }
    [[nodiscard]] auto sampler() const { return sampler(image.view); }
    template <class View>
    [[nodiscard]] auto sampler(View const& same) const {
      return fw::sampler(same, mode, outside).region(part);
    }

    // The pixels expected(read), where read(drow, dcol) gives a neighbour.
    template <class Expected>
    [[nodiscard]] auto applying(Expected expected) const {
      return [*this, expected](index_t row, index_t col) {
        return expected(
            [&](index_t drow, index_t dcol) { return (*this)(row + drow, col + dcol); });
      };
    }
    T operator()(index_t row, index_t col) const {
      return read_bordered(image, part.row + row, part.col + col, mode, outside);
    }
  };

  template <class Call, class Expected>
  void apply(char const* name, Call call, Expected expected) {
    note(name);
    source const from = draw_source();
    block const out = place<T>(from.shape());
    call(from.sampler(), out.view);
    now_ = predict(out, from.applying(expected));
  }

  template <class Read, class Op>
  static T fold_taps(fw::pattern const& taps, Read read, Op op) {
    T all = read(taps[0].row, taps[0].col);
    for (index_t k = 1; k < taps.size(); ++k) all = op(all, read(taps[k].row, taps[k].col));
    return all;
  }

  template <class F>
  static block predict(block const& out, F f) {
    for (index_t row = 0; row < out.view.rows(); ++row) {
      for (index_t col = 0; col < out.view.cols(); ++col) out(row, col) = f(row, col);
    }
    return out;
  }

  // As many of `items` as fit. Returns how many do.
  template <class X>
  static index_t predict_list(placed<X, space> const& out, std::vector<X> const& items) {
    index_t const size = std::min(out.view.cols(), std::ssize(items));
    for (index_t i = 0; i < size; ++i) out(0, i) = items[as_size(i)];
    return size;
  }

  template <class X>
  fw::view1d<index_t, space> expect_total(std::vector<X> const& items) {
    auto const total = memory_.template items<index_t>(1);
    total[0] = std::ssize(items);
    return total.line();
  }

  template <class Pred>
  [[nodiscard]] std::vector<T> select(Pred pred) const {
    auto items = now_.items();
    std::erase_if(items, std::not_fn(pred));
    return items;
  }

  // Half of all blocks are aligned, since kernels have paths of their own for those.
  template <class X>
  placed<X, space> place(fw::shape2 size) {
    constexpr auto unit = index_t{alignof(X)};
    if (draw(2) == 0) return memory_.template rows<X>(size, 0, -size.cols * bytes_of<X> & 15);
    index_t const offset = draw(32 / unit) * unit;
    return memory_.template rows<X>(size, offset, draw(most_padding / unit + 1) * unit);
  }

  // Too short, exact or too long for `items`.
  template <class X>
  placed<X, space> place_list(std::vector<X> const& items) {
    index_t const size = draw(4) == 0 ? draw(std::ssize(items) + 1) : std::ssize(items) + draw(3);
    return place<X>({1, std::min(size, most_cols<X>(1))});
  }

  template <class X>
  [[nodiscard]] index_t most_cols(index_t rows) const {
    return (room_ / std::max<index_t>(rows, 1) - most_padding) / bytes_of<X>;
  }

  // From 0 to `most`: often tiny, often about a power of two, often large.
  index_t draw_size(index_t most) {
    index_t const power = index_t{1} << draw(18);
    index_t const choices[] = {draw(40), power - 1 + draw(3), draw(most + 1), most - draw(9)};
    index_t const size = choices[draw(4)];
    return size >= 0 && size <= most ? size : draw(most + 1);
  }

  fw::shape2 draw_shape() {
    auto const square = static_cast<index_t>(std::sqrt(room_ / bytes_of<T>));
    index_t const choices[] = {1, draw_size(square), square / 2 + draw(9),
                               draw_size(room_ / (most_padding + bytes_of<T>))};
    index_t const rows = choices[draw(4)];
    return {rows, draw_size(most_cols<T>(rows))};
  }

  fw::rect draw_part() {
    auto const [rows, cols] = shape();
    if (draw(2) == 0) return {0, 0, rows, cols};
    index_t const top = draw(rows / 2 + 1);
    index_t const left = draw(cols / 2 + 1);
    return {top, left, rows - top - draw((rows - top) / 4 + 1),
            cols - left - draw((cols - left) / 4 + 1)};
  }

  source draw_source() {
    return {now_,
            {.rows = all_borders[as_size(draw(5))], .cols = all_borders[as_size(draw(5))]},
            from_number<T>(draw(1 << 20)),
            draw_part()};
  }

  // Mostly near the pixel; at times off to one side, or too wide for shared memory.
  fw::pattern draw_pattern() {
    index_t const reach = draw(8) == 0 ? 150 : 1 + draw(6);
    index_t const shift = draw(8) == 0 ? draw(41) - 20 : 0;
    std::vector<fw::index2> taps(as_size(1 + draw(12)));
    for (fw::index2& tap : taps) {
      tap = {shift + draw(2 * reach + 1) - reach, draw(2 * reach + 1) - reach - shift};
    }
    return fw::pattern{taps};
  }

  keeps draw_predicate() {
    constexpr int shares[] = {0, 3, 128, 128, 253, 256};
    return keeps{shares[draw(6)]};
  }

  index_t draw(index_t bound) { return memory_.draw(bound); }
  [[nodiscard]] fw::shape2 shape() const { return now_.view.shape(); }

  void note(char const* call) {
    log_ += std::string{" "} + call + "(" + std::to_string(shape().rows) + "x" +
            std::to_string(shape().cols) + ")";
  }

  Ex ex_;
  arena<Ex>& memory_;
  index_t room_;
  block now_;
  std::vector<T> imagined_[2];
  std::string log_;
};
