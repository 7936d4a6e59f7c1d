// Filters as steps of the chain kernel: a small square by its unrolled function, and a separable
// one as the two lines of lines.hpp.
#pragma once

#include <bit>
#include <furrow/engine/chain/stages.hpp>
#include <furrow/engine/filter/job.hpp>
#include <furrow/engine/filter/lines.hpp>

namespace furrow::detail::inline FURROW_MODE {

// One half of a separable filter, along the rows if IsAcross. A thread takes four positions along
// the line, so that each pixel that it loads feeds up to four sums.
template <class Result, class T, class Op, bool IsAcross, int Step>
struct line_step {
  using value_type = Result;
  static constexpr int inputs = 1;
  static constexpr int along = 4;
  // The lines of a patch, which registers bound.
  static constexpr int beside = [] {
    constexpr int words = channel_count<T> * size_of<typename Op::word> / 4;
    if (max(size_of<T>, size_of<Result>) <= 2 && words == 1) return 8;
    return words == 1 || (words <= 3 && !IsAcross) ? 4 : words <= 3 ? 2 : 1;
  }();
  static constexpr step_shape shape{.rows = IsAcross ? beside : along,
                                    .cols = IsAcross ? along : beside,
                                    .widest = max(size_of<T>, size_of<Result>),
                                    .cost = 0,
                                    .row_step = IsAcross ? 1 : Step,
                                    .col_step = IsAcross ? Step : 1,
                                    .blocks = channel_count<T> == 1 && beside <= 4
                                                  ? tuning::chain_blocks
                                                  : tuning::roomy_chain_blocks};

  Op op;
  int start;    // the offset of the first pixel that is loaded; along a row, of a whole packet
  int skipped;  // from there to tap 0
  std::uint64_t taps = 0;  // a bit for each pixel from `start` that counts

  line_step(Op const& line, axis_span offsets)
      : op(line),
        start(align_down(static_cast<int>(offsets.first), IsAcross ? along : 1)),
        skipped(static_cast<int>(offsets.first) - start) {
    for (int k = 0; k < offsets.count; ++k) taps |= std::uint64_t{op.has(k)} << (skipped + k);
  }

  // The instructions per pixel, and half as many again for the loads that the loop waits for.
  [[nodiscard]] int cost() const {
    int const rounds = ceil_div(max(static_cast<int>(std::bit_width(taps)) - 1, 1), round);
    int const converts = std::is_same_v<channel_t<T>, word> ? 0 : 4 * Step * rounds;
    int const narrows = size_of<channel_t<Result>> < 4 ? 3 : 0;
    int const words_each = count * size_of<word> / 4;
    // Where neighbouring lanes load more than 16 bytes apart, shared memory has bank conflicts and
    // replays their loads. Each replayed byte is counted as an instruction. The first round of taps
    // is not counted, since so short a line is bound by global memory.
    int const ways = IsAcross ? ceil_div(lowest_bit(along * Step * size_of<T>), vector_bytes) : 1;
    int const replays = (ways - 1) * (rounds - 1) * round / along * size_of<T>;
    int const sums = words_each * (std::popcount(taps) + 2 + converts + narrows);
    return (sums + 3 * rounds + replays) * 3 / 2;
  }

  // The result for a line that is `pixel` all along, as one beyond a constant border is.
  [[nodiscard]] Result of_constant(T const& pixel) const {
    channels<channel_t<Result>, count> results{};
    for (int c = 0; c < count; ++c) {
      word sum = Op::identity;
      for (int k = 0; taps >> (skipped + k) != 0; ++k) {
        if (op.has(k)) sum = op.add(sum, k, op.of(detail::channel_of(pixel, c)));
      }
      results.at[c] = op.template result<channel_t<Result>>(sum);
    }
    return detail::join_channels<Result>(results);
  }

  template <class Form, class Patch, class Put>
  __device__ __forceinline__ void compute(Patch const& patch, Put put) const {
    constexpr int apart = IsAcross ? 1 : Patch::template pitch<T>;
    T const* first = patch.template first<T>(patch.tile.plan.inputs[0]) + start * apart;
    words sums[Patch::rows][Patch::cols];
#pragma unroll
    for (int i = 0; i < Patch::rows * Patch::cols * count; ++i) {
      sums[i / count / Patch::cols][i / count % Patch::cols].at[i % count] = Op::identity;
    }

    std::uint64_t left = taps;
    if constexpr (Patch::is_single) {
#pragma unroll 1
      for (int k = -skipped; left != 0; ++k, left >>= 1U, first += apart) {
        if ((left & 1U) != 0) add(sums[0][0], k, words_of_pixel(*first));
      }
    } else {
      // The last round takes one more tap, so that a radius of 4 or 8 needs no round for that
      // alone.
#pragma unroll 1
      for (int k = -skipped;; k += round, left >>= round, first += round * apart) {
        bool const is_last = left >> (round + 1) == 0;
        add_round<Patch>(sums, first, k,
                         static_cast<unsigned>(is_last ? left : left % (1U << round)));
        if (is_last) break;
      }
    }

#pragma unroll
    for (int i = 0; i < Patch::rows * Patch::cols; ++i) {
      words const& sum = sums[i / Patch::cols][i % Patch::cols];
      put(i / Patch::cols, i % Patch::cols, detail::pixel_by_channel<Result>([&](int c) {
            return op.template result<channel_t<Result>>(sum.at[c]);
          }));
    }
  }

 private:
  static constexpr int count = channel_count<T>;
  static constexpr int round = 2 * along;
  using word = typename Op::word;
  using words = channels<word, count>;

  [[nodiscard]] __device__ __forceinline__ words words_of_pixel(T const& pixel) const {
    auto const parts = detail::split_channels(pixel);
    return detail::pixel_by_channel<words>([&](int c) { return op.of(parts.at[c]); });
  }

  template <class Packet>
  [[nodiscard]] __device__ __forceinline__ words words_in(Packet const& all, int pixel) const {
    return detail::pixel_by_channel<words>(
        [&](int c) { return op.of(detail::unpacked(all, pixel * count + c)); });
  }

  __device__ __forceinline__ void add(words& sum, int k, words const& pixel) const {
#pragma unroll
    for (int c = 0; c < count; ++c) sum.at[c] = op.add(sum.at[c], k, pixel.at[c]);
  }

  // Adds tap k + j for each bit j of `mask`. Its tests are uniform, and each guards a whole patch.
  template <class Patch>
  __device__ __forceinline__ void add_round(words (&sums)[Patch::rows][Patch::cols], T const* first,
                                            int k, unsigned mask) const {
    constexpr int ahead = (along - 1) * Step;
    constexpr int pitch = Patch::template pitch<T>;
    packet<channel_t<T>, Patch::cols * count> loaded[IsAcross ? beside : 1];
    words held[round + ahead + 1][beside];
#pragma unroll
    for (int i = 0; i <= round + ahead; ++i) {
      int const j = i - ahead;
      if (j > 0 && mask >> j == 0) break;
#pragma unroll
      for (int b = 0; b < beside; ++b) {
        if constexpr (IsAcross) {
          if (i % along == 0) loaded[b].load_aligned(first + b * pitch + i);
          held[i][b] = words_in(loaded[b], i % along);
        } else {
          if (b == 0) loaded[0].load_aligned(first + i * pitch);
          held[i][b] = words_in(loaded[0], b);
        }
      }
      if (j < 0 || (mask >> j & 1U) == 0) continue;
#pragma unroll
      for (int n = 0; n < along * beside; ++n) {
        int const a = n / beside;
        int const b = n % beside;
        add(IsAcross ? sums[b][a] : sums[a][b], k + j, held[j + a * Step][b]);
      }
    }
  }
};

template <class Out, int Rank, class Leaf, class Reach, is_filter Filter>
struct chain_form<stencil_op<Out, plain_source<Rank, Leaf>, Reach, Filter>, Out> {
 private:
  using pixel = element_t<Leaf>;
  using op_type = stencil_op<Out, plain_source<Rank, Leaf>, Reach, Filter>;

  template <class F>
  using square_step = window_step<Out, fixed_reach<F::radius, F::radius>, patch_step<Reach>,
                                  pixel_function<pixel, Out, F>, pixel>;

  template <class Pair>
  struct halves {
    using middle = typename Pair::middle;
    using across = line_step<middle, pixel, decltype(Pair::across), true, patch_step<Reach>>;
    using down = line_step<Out, middle, decltype(Pair::down), false, patch_step<Reach>>;
  };

  template <class... Steps>
  using if_all_fit =
      std::conditional_t<(fits_chain<Steps, 1> && ...), type_set<Steps...>, type_set<>>;

  template <class... Fs>
  static if_all_fit<square_step<Fs>...> steps_of_squares(tuple<Fs...> const&);
  template <class Pair>
  static if_all_fit<typename halves<Pair>::across, typename halves<Pair>::down> steps_of_lines(
      std::optional<Pair> const&);
  static type_set<> steps_of_lines(std::nullopt_t);

  using lines =
      decltype(steps_of_lines(std::declval<Filter const&>().template lines<pixel, Out>()));
  // A patch of several channels has too few rows to share much, so those go by lines if they can.
  using squares = std::conditional_t<channel_count<pixel> == 1 || std::is_same_v<lines, type_set<>>,
                                     decltype(steps_of_squares(
                                         std::declval<typename Filter::template chained_squares<
                                             channel_t<pixel>, channel_t<Out>>>())),
                                     type_set<>>;

 public:
  using steps = typename set_union<squares, lines>::type;
  static constexpr int gain = std::is_same_v<steps, type_set<>>               ? 0
                              : is_stepped<Reach> || Filter::gains_from_lines ? 2
                                                                              : 1;

  template <class Graph>
  static int add(Graph& graph, op_type const& op, stage_outline outline,
                 typename Graph::node node) {
    if (detail::set_window(outline, op, op.reach.bounds())) {
      int unrolled_cost = 0;
      op.f.template with_square<pixel, Out>([&]<class F>(F const& f) {
        unrolled_cost = square_step<F>::shape.cost;
        if constexpr (squares::template has<square_step<F>>) {
          detail::set_step(outline, node, square_step<F>{{f}}, op.image.outside);
        }
      });
      if constexpr (!std::is_same_v<lines, type_set<>>) {
        auto const pair = op.f.template lines<pixel, Out>();
        if (pair && !outline.is_step) add_first_half(graph, op, *pair, outline, node);
      }
      if (unrolled_cost != 0) {
        outline.cost_alone = unrolled_cost;
        outline.scratch_alone = 0;
      }
      // Its own kernels compute every pixel, of which it then takes some.
      if constexpr (is_stepped<Reach>) {
        auto const all = static_cast<int>(count_of(op.reach.steps));
        outline.cost_alone *= all;
        outline.scratch_alone = all * (outline.scratch_alone + 2 * size_of<Out>);
      }
    }
    return graph.add(std::move(outline), std::move(node));
  }

 private:
  // Adds the stage along the rows, and makes `outline` and `node` the one down its columns.
  template <class Graph, class Pair>
  static void add_first_half(Graph& graph, op_type const& op, Pair const& pair,
                             stage_outline& outline, typename Graph::node& node) {
    using middle = typename Pair::middle;
    typename halves<Pair>::across const across(pair.across, col_span(pair.offsets));
    typename halves<Pair>::down const down(pair.down, row_span(pair.offsets));

    stage_outline first = outline;
    first.axes[0] = {};
    first.pixel_bytes = size_of<middle>;
    typename Graph::node node_of_half;
    node_of_half.shape = {node.shape.layers, op.image.shape().rows, node.shape.cols};
    detail::set_step(first, node_of_half, across, op.image.outside);
    first.cost = across.cost();

    outline.inputs = {graph.add(std::move(first), std::move(node_of_half))};
    outline.axes[1] = {};
    outline.first_layer = 0;
    outline.is_second_half = true;
    detail::set_step(outline, node, down, across.of_constant(op.image.outside));
    outline.cost = down.cost();
    outline.cost_alone = pair.cost_alone * channel_count<pixel>;
    outline.scratch_alone = pair.scratch_alone;
  }
};

}  // namespace furrow::detail::inline FURROW_MODE
