// Correlation with weights of any size: the CPU's sum, `separable`, and the choice of kernels.
#pragma once

#include <cstring>
#include <furrow/engine/filter/filter.hpp>
#include <furrow/engine/filter/footprint.hpp>
#include <furrow/engine/filter/sum_order.hpp>
#include <vector>

#ifdef __CUDACC__
#include <furrow/engine/filter/correlation_kernels.cuh>
#endif

namespace furrow {

class separable;

namespace detail {
struct axis_weights {
  std::vector<double> deep;  // empty if each layer is filtered alone
  std::vector<double> down;
  std::vector<double> across;
};

inline axis_weights const& weights_of(separable const& weights);
}  // namespace detail

/// The weights down[i] * across[j], which cost a row and a column instead of their product.
///
/// Each argument is a list, a container or a 1D host view of numbers, which is copied. Throws
/// invalid_argument if one is empty.
class separable {
 public:
  template <class Down = std::initializer_list<double>,
            class Across = std::initializer_list<double>>
  explicit separable(Down const& down, Across const& across)
      : lists_{{},
               std::vector<double>(std::begin(down), std::end(down)),
               std::vector<double>(std::begin(across), std::end(across))} {
    if (lists_.down.empty() || lists_.across.empty()) {
      detail::refuse("separable", "'down' has ", lists_.down.size(), " weights and 'across' ",
                     lists_.across.size(), ", but neither can be empty");
    }
  }

  /// For a volume: deep[k] * down[i] * across[j].
  template <class Deep = std::initializer_list<double>, class Down = std::initializer_list<double>,
            class Across = std::initializer_list<double>>
  explicit separable(Deep const& deep, Down const& down, Across const& across)
      : separable(down, across) {
    lists_.deep.assign(std::begin(deep), std::end(deep));
    if (lists_.deep.empty())
      detail::refuse("separable", "'deep' has no weights, but cannot be empty");
  }

 private:
  friend detail::axis_weights const& detail::weights_of(separable const& weights);

  detail::axis_weights lists_;
};

inline detail::axis_weights const& detail::weights_of(separable const& weights) {
  return weights.lists_;
}

namespace detail::inline FURROW_MODE {

FURROW_DEFINE_CALL(correlate);

// Calls body(whether to skip zero weights, as a constant), since the test slows down every weight.
template <bool MaySkip, class Body>
void with_zero_test(bool zeros, Body body) {
  if constexpr (MaySkip) {
    if (zeros) return body(std::true_type{});
  }
  body(std::false_type{});
}

// The CPU's sum, in the order of sum_order.hpp. `weights` are listed column by column.
template <class X, class Y>
struct weighted_sum {
  using real = weight_t<X, Y>;

  shape2 size;
  bool is_long;
  index_t panel_cols;
  real const* weights;

  FURROW_HOST_DEVICE Y operator()(neighbours<X> const& around) const {
    real sum = 0;
    real total = 0;
    carry_count count;
    for (index_t row = 0; row < size.rows; row += run_length) {
      index_t const rows = min<index_t>(size.rows - row, run_length);
      for (index_t col = 0; col < size.cols; col += panel_cols) {
        add_panel(sum, around, {row, col, rows, min(size.cols - col, panel_cols)});
        if (is_long && count.is_due(static_cast<int>(rows))) total = detail::carry(sum, total);
      }
    }
    return detail::saturate_checked<Y>(is_long ? sum + total : sum);
  }

 private:
  FURROW_HOST_DEVICE void add_panel(real& sum, neighbours<X> const& around, rect panel) const {
    rect const bounds = anchored(size);
    for (index_t first = panel.row, end = panel.row + panel.rows; first < end;) {
      index_t const last = first + next_part(static_cast<int>(end - first));
      for (index_t col = panel.col; col < panel.col + panel.cols; ++col) {
        for (index_t row = first; row < last; ++row) {
          detail::add_weighted<minds_zeros<X>>(sum, weights[col * size.rows + row],
                                               around(bounds.row + row, bounds.col + col));
        }
      }
      first = last;
    }
  }
};

template <weights_shape Shape, class Job, class Real>
void run_weighted_sum(Job const& job, shape2 size, std::vector<Real> const& weights) {
  using pixel = typename Job::pixel;
  using result = typename Job::result;
  bool const is_long = is_long_sum<pixel, result>(size);
  if constexpr (!Job::on_gpu) {
    job.run_by_channel(anchored(size),
                       weighted_sum<channel_t<pixel>, channel_t<result>>{
                           size, is_long, is_long ? 1 : panel_cols<pixel, result>, weights.data()});
  } else if (job.has_work(anchored(size))) {
#ifdef __CUDACC__
    using sink = decltype(job.batch_sink());
    using body =
        std::conditional_t<Shape == weights_shape::one_row, row_weights_kernel<pixel, result, sink>,
                           panel_kernel<pixel, result, sink, Shape>>;
    scratch_arena<gpu> scratch(job.call.name, job.ex);
    job.enqueue(body{job.batch_sink(), job.batch(),
                     detail::weight_table_of(job.call, job.ex, size, is_long, weights, scratch)});
#endif
  }
}

// The type of a pixel between two passes.
template <class T, class Out>
using sum_pixel = std::conditional_t<channel_count<T> == 1, weight_t<T, Out>,
                                     channels<weight_t<T, Out>, channel_count<T>>>;

// The unrolled stencil function. The compiler shares its row sums among the pixels of a patch.
template <class X, class Y, int R, bool SkipsZeros>
struct separable_weights {
  static constexpr int radius = R;
  using real = weight_t<X, Y>;
  static constexpr stencil_traits traits{
      .cost = 3 * (2 * R + 1), .reads = pixel_reads::constant_offsets, .converts_to_float = true};

  real down[2 * R + 1];
  real across[2 * R + 1];

  FURROW_HOST_DEVICE Y operator()(neighbours<X> const& around) const {
    real sum = 0;
    FURROW_UNROLL
    for (int row = -R; row <= R; ++row) {
      real line = 0;
      FURROW_UNROLL
      for (int col = -R; col <= R; ++col)
        detail::add_weighted<SkipsZeros>(line, across[R + col], around(row, col));
      detail::add_weighted<SkipsZeros>(sum, down[R + row], line);
    }
    return around.template result<Y>(sum);
  }
};

// If the lists make a small square, calls use(its unrolled function) and returns true.
template <class X, class Y, bool MayHaveZeros, class Real, class Use>
bool with_separable_square(std::vector<Real> const& down, std::vector<Real> const& across,
                           Use use) {
  auto const of_radius = [&]<int R>(std::integral_constant<int, R> /*radius*/) {
    separable_weights<X, Y, R, false> lists{};
    bool zeros = false;
    for (std::size_t k = 0; k < down.size(); ++k) {
      lists.down[k] = static_cast<weight_t<X, Y>>(down[k]);
      lists.across[k] = static_cast<weight_t<X, Y>>(across[k]);
      zeros |= lists.down[k] == 0 || lists.across[k] == 0;
    }
    detail::with_zero_test<(MayHaveZeros && minds_zeros<X>)>(zeros, [&](auto skips) {
      use(detail::bit_cast<separable_weights<X, Y, R, decltype(skips)::value>>(lists));
    });
  };
  return detail::with_fixed_radius<tuning::max_unrolled_separable_radius>(
      square_radius(anchored({down.size(), across.size()})), of_radius);
}

// Queues the kernel that filters both axes in one pass. Returns false if its ring does not fit.
template <class Job, class Real>
bool try_one_pass([[maybe_unused]] Job const& job, [[maybe_unused]] std::vector<Real> const& down,
                  [[maybe_unused]] std::vector<Real> const& across) {
#ifdef __CUDACC__
  if constexpr (Job::on_gpu) {
    shape2 const size{down.size(), across.size()};
    auto const batch = job.batch();
    auto const plan =
        plan_ring<Real>(batch.size_in_channels(), size, channel_count<typename Job::pixel>,
                        limits_of(job.call.name, job.ex));
    if (!plan) return false;
    separable_kernel<typename Job::pixel, typename Job::result, decltype(job.batch_sink())> body{
        job.batch_sink(), batch, size, detail::has_zeros(down) || detail::has_zeros(across), *plan};
    std::memcpy(body.across, across.data(), across.size() * sizeof(Real));
    std::memcpy(body.down, down.data(), down.size() * sizeof(Real));
    job.enqueue(body);
    return true;
  }
#endif
  return false;
}

// Filters each layer by the first way that fits: unrolled, in one pass, or in two.
template <bool MayHaveZeros, class Job>
void correlate_separably(Job const& job, std::vector<double> const& given_down,
                         std::vector<double> const& given_across) {
  using pixel = typename Job::pixel;
  using result = typename Job::result;
  using real = weight_t<pixel, result>;
  if (!job.has_work(anchored({given_down.size(), given_across.size()}))) return;
  auto const down = folded<real>(given_down, job.image.shape().rows, job.image.mode.rows);
  auto const across = folded<real>(given_across, job.image.shape().cols, job.image.mode.cols);
  rect const bounds = anchored({down.size(), across.size()});

  if (detail::with_separable_square<channel_t<pixel>, channel_t<result>, MayHaveZeros>(
          down, across, [&](auto const& f) { job.run_unrolled(f); })) {
    return;
  }
  if (detail::try_one_pass(job, down, across)) return;

  auto const region = job.image.region;
  stage_lines const rows =
      needed_lines(row_span(region), row_span(bounds), job.image.shape().rows, job.image.mode.rows);
  scratch_arena<decltype(job.ex)> scratch(job.call.name, job.ex);
  auto const second = job.after_stage(
      with_spans(region, rows.span, col_span(region)), {.rows = rows.mode},
      sum_pixel<pixel, result>{}, scratch, [&](auto const& first) {
        detail::run_weighted_sum<weights_shape::one_row>(first, {1, across.size()}, across);
      });
  detail::run_weighted_sum<weights_shape::one_column>(second, {down.size(), 1}, down);
}

// The same voxels, with the axes of layers and rows swapped.
template <class T>
stack<T> transposed(stack<T> const& voxels, index_t layers) {
  return {voxels.data, voxels.layer_pitch, voxels.pitch, long_divisor(layers)};
}

// The weighted sum of a constant line, rounded as a pass over the image would round it.
template <class Real, class X>
Real sum_of_constant(std::vector<Real> const& weights, X constant) {
  Real sum = 0;
  for (Real const weight : weights) detail::add_weighted<true>(sum, weight, constant);
  return sum;
}

// Filters each layer alone, and then along the layers, as the rows of a transposed batch.
template <bool MayHaveZeros, class Job>
void correlate_in_depth(Job const& job, axis_weights const& weights) {
  using pixel = typename Job::pixel;
  using result = typename Job::result;
  using real = weight_t<pixel, result>;
  using middle = sum_pixel<pixel, result>;
  auto const deep = folded<real>(weights.deep, job.image.shape().layers, job.image.mode.layers);
  auto const down = folded<real>(weights.down, job.image.shape().rows, job.image.mode.rows);
  auto const across = folded<real>(weights.across, job.image.shape().cols, job.image.mode.cols);
  cuboid const region = job.image.region;
  if (count_of(size_of_part(region)) == 0) return;

  rect const bounds = anchored({deep.size(), 1});
  axis_span const layers = needed(layer_span(region), row_span(bounds), job.image.shape().layers);
  channels<real, channel_count<pixel>> constant{};
  for (int c = 0; c < channel_count<pixel>; ++c) {
    real const of_row = detail::sum_of_constant(across, detail::channel_of(job.image.outside, c));
    constant.at[c] = detail::sum_of_constant(down, of_row);
  }

  scratch_arena<decltype(job.ex)> scratch(job.call.name, job.ex);
  auto second = job.after_stage(
      {layers.first, region.row, region.col, layers.count, region.rows, region.cols},
      {.rows = job.image.mode.layers}, detail::join_channels<middle>(constant), scratch,
      [&](auto const& first) {
        detail::correlate_separably<MayHaveZeros>(first, weights.down, weights.across);
      });
  second.image.pixels =
      detail::source_of_leaves(shape3{region.rows, layers.count, region.cols},
                               detail::transposed(second.image.leaf(), layers.count));
  second.image.region = {0,          region.layer - layers.first, 0, region.rows, region.layers,
                         region.cols};
  auto& out = detail::item<0>(second.sink.planes);
  out = detail::transposed(out, region.layers);
  detail::run_weighted_sum<weights_shape::one_column>(second, size_of_part(bounds), deep);
}

template <class Out>
struct saturated_pixel {
  template <class T>
  FURROW_HOST_DEVICE Out operator()(T const& pixel) const {
    return detail::saturate_checked<Out>(pixel);
  }
};

// For a single weight of 1. A sum would lose a zero's sign, and a 64-bit integer's low bits.
template <class Job>
void copy_region(Job const& job) {
  if (count_of(size_of_part(job.image.region)) == 0) return;
  auto const pixels = detail::source_of_part(job.image.pixels, job.image.region);
  saturated_pixel<typename Job::result> const f;
  detail::run_map(job.call, job.ex, detail::projected<decltype(job.ex)>(job.call.name, pixels, f),
                  job.sink);
}

template <bool MayHaveZeros>
struct separable_filter : basic_filter<correlate_call> {
  template <class X, class Y>
  using chained_squares =
      tuple<separable_weights<X, Y, 1, false>, separable_weights<X, Y, 2, false>,
            separable_weights<X, Y, 3, false>>;

  axis_weights weights;

  template <class T, class Out, class X = channel_t<T>, class Y = channel_t<Out>, class Use>
  bool with_square(Use use) const {
    return weights.deep.empty() &&
           detail::with_separable_square<X, Y, MayHaveZeros>(weights.down, weights.across, use);
  }

  [[nodiscard]] rect bounds() const {
    return anchored({weights.down.size(), weights.across.size()});
  }

  template <class T, class Out, class Line = weighted_line<weight_t<T, Out>>>
  [[nodiscard]] std::optional<line_pair<sum_pixel<T, Out>, Line, Line>> lines() const {
    shape2 const size = size_of_part(bounds());
    if (!weights.deep.empty() || copies() || !fits_lines(size)) return std::nullopt;
    int const cost = static_cast<int>(size.rows + size.cols) * 4 / 3 +
                     (fits_float<T> && sizeof(channel_t<T>) == 4 ? 4 : 16);
    return {{bounds(), Line(weights.across), Line(weights.down), cost, 0}};
  }

  template <class Job>
  void operator()(Job const& job) const {
    if constexpr (Job::dimensions == 3) {
      if (!weights.deep.empty()) return detail::correlate_in_depth<MayHaveZeros>(job, weights);
    }
    if constexpr (!MayHaveZeros) {
      if (copies()) return detail::copy_region(job);
    }
    detail::correlate_separably<MayHaveZeros>(job, weights.down, weights.across);
  }

 private:
  // Whether it is a Gaussian of a single weight, which is 1.
  [[nodiscard]] bool copies() const {
    return !MayHaveZeros && count_of(size_of_part(bounds())) == 1;
  }
};

// `name` is the argument to blame if a 2D image is given weights for its layers.
template <bool MayHaveZeros, class Src>
separable_filter<MayHaveZeros> separable_filter_of(char const* function, axis_weights weights,
                                                   char const* name) {
  if (rank<typename sampler_type<Src>::source> != 3 && !weights.deep.empty()) {
    refuse(function, "'src' is 2D, and has no layers for ", name);
  }
  return {{}, std::move(weights)};
}

}  // namespace detail::inline FURROW_MODE
}  // namespace furrow
