// reduce_rows, reduce_cols and reduce_layers: a reduction for each line of an image or a volume.
//
// `init` and each item, or f(item) if there is an `f`, combine as by reduce: in the type of `out`,
// of up to 128 bytes, or in 32 bits if that is narrower. A checked build stops at a total that
// `out` cannot hold. `out` does not overlap `in`. Each is queued on the executor's stream, and
// throws before anything is written.
#pragma once

#include <furrow/engine/call_scope.hpp>
#include <furrow/engine/map.hpp>
#include <furrow/engine/reduce/lines.hpp>
#include <furrow/expr/overlap.hpp>

#ifdef __CUDACC__
#include <furrow/engine/reduce/line_kernels.cuh>
#endif

namespace furrow {
namespace detail::inline FURROW_MODE {

FURROW_DEFINE_CALL(reduce_rows);
FURROW_DEFINE_CALL(reduce_cols);
FURROW_DEFINE_CALL(reduce_layers);

// Checks that `out` has the shape `wanted`, and makes the job that writes to it. `lines` is the
// word for an error message: "rows", "cols" or "layers".
template <class Ex, class Source, class Out, class Init, class Op>
auto line_output(char const* function, Source const& from, Out const& out, shape2 wanted,
                 char const* lines, Init const& init, Op const& op) {
  static_assert(plain_view<Out>,
                "furrow: a reduction by rows, columns or layers must have one view as its output");
  using value = typename Out::value_type;
  static_assert(
      sizeof(value) <= tuning::max_exchanged_bytes,
      "furrow: the values of a reduction by rows, columns or layers may have at most 128 bytes");
  detail::require_operation<Ex, value, Op>();
  auto const to = detail::output_source<Ex>(out);
  if (to.shape() != wanted) {
    if constexpr (rank<Out> == 1) {
      refuse(function, "'out' has ", to.size(), " elements but 'in' has ", wanted.cols, " ", lines);
    } else {
      refuse(function, "'out' is ", to.shape(), " but must be ", wanted, " (layers x ", lines,
             " of 'in')");
    }
  }
  detail::require_apart(function, "in", from, "out", to);
  using acc = accumulator<value, held_function<Ex, Op>>;
  return line_job<plane<value>, typename acc::sum, typename acc::operation>{
      detail::item<0>(to.leaves), detail::initial_sum<value, typename acc::sum>(function, init),
      acc::operation_of(op)};
}

// The same job with its output, which has `cols` columns, addressed as one column.
template <class T, class Sum, class Op>
line_job<stack<T>, Sum, Op> as_column(line_job<plane<T>, Sum, Op> const& job, index_t cols) {
  return {{job.to.data, size_of<T>, job.to.pitch, long_divisor(cols)}, job.init, job.op};
}

// reduce_rows or reduce_cols. Its return type is deduced so that its error comes before any other.
template <bool ByRows, class Call, class Ex, class Source, class Out, class Init, class Op, class F>
auto queue_lines(Call const& call, Ex const& ex, Source const& from, Out const& out,
                 Init const& init, Op const& op, F const& f) {
  static_assert(rank<Source> >= 2 && rank<Out> == rank < Source > -1,
                "furrow: reduce_rows and reduce_cols take a 2D input and a 1D output, or a 3D "
                "input and a 2D output");
  shape3 const shape = detail::layers_shape(from);
  auto const job = detail::line_output<Ex>(call.name, from, out,
                                           {shape.layers, ByRows ? shape.rows : shape.cols},
                                           ByRows ? "rows" : "cols", init, op);
  scratch_arena<Ex> scratch(call.name, ex);
  auto const values =
      detail::without_stages(call, ex, detail::projected<Ex>(call.name, from, f), scratch);
  if constexpr (ByRows) {
    detail::reduce_each_row(call, ex, values, detail::as_column(job, shape.rows));
  } else {
    detail::reduce_each_col(call, ex, values, job);
  }
}

}  // namespace detail::inline FURROW_MODE

inline namespace FURROW_MODE {

/// Sets out[row] to `init` combined with the items of that row; for a 3D input, out(layer, row).
template <executor Ex, class In, class Out, class Op, class F = detail::identity,
          class Init = typename detail::view_t<Out>::value_type>
void reduce_rows(Ex ex, In const& in, Out&& out, Init const& init, Op op, F f = {}) {
  detail::call_scope<detail::reduce_rows_call> const call("reduce_rows", ex, in, out, f);
  detail::queue_lines<true>(call, ex, detail::input_source<Ex>(in),
                            detail::lasting_view_of(std::forward<Out>(out)), init, op, f);
}

/// Sets out[col] to `init` combined with the items of that column; for a 3D input, out(layer, col).
template <executor Ex, class In, class Out, class Op, class F = detail::identity,
          class Init = typename detail::view_t<Out>::value_type>
void reduce_cols(Ex ex, In const& in, Out&& out, Init const& init, Op op, F f = {}) {
  detail::call_scope<detail::reduce_cols_call> const call("reduce_cols", ex, in, out, f);
  detail::queue_lines<false>(call, ex, detail::input_source<Ex>(in),
                             detail::lasting_view_of(std::forward<Out>(out)), init, op, f);
}

/// Sets out[layer] to `init` combined with the items of that layer of a 3D input.
template <executor Ex, class In, class Out, class Op, class F = detail::identity,
          class Init = typename detail::view_t<Out>::value_type>
void reduce_layers(Ex ex, In const& in, Out&& out, Init const& init, Op op, F f = {}) {
  detail::call_scope<detail::reduce_layers_call> const call("reduce_layers", ex, in, out, f);
  auto const from = detail::input_source<Ex>(in);
  static_assert(
      detail::rank<detail::view_t<In const>> == 3 && detail::rank<detail::view_t<Out>> == 1,
      "furrow::reduce_layers: gives one value for each layer, so the input must be 3D and the "
      "output 1D");
  shape3 const shape = from.given_shape();
  auto const job =
      detail::line_output<Ex>(call.name, from, detail::lasting_view_of(std::forward<Out>(out)),
                              {1, shape.layers}, "layers", init, op);
  auto const values = detail::projected<Ex>(call.name, from, f);

  // Each row first, and then each layer's rows.
  detail::scratch_arena<Ex> scratch(call.name, ex);
  shape2 const sums_shape{shape.layers, from.size() == 0 ? 0 : shape.rows};
  auto const sums = scratch.template make<typename decltype(job)::value>(sums_shape);
  if (from.size() != 0) {
    detail::reduce_each_row(call, ex, detail::without_stages(call, ex, values, scratch),
                            detail::as_column(job.in_parts(sums), shape.rows));
  }
  detail::reduce_each_row(call, ex, detail::source_of_leaves(sums_shape, detail::as_input(sums)),
                          detail::as_column(job, shape.layers));
}

}  // namespace FURROW_MODE
}  // namespace furrow
