// Sums of each row and of each column.
#include <furrow/reduce.cuh>

#include "reduce/peers.cuh"
#include "support/by_hand.cuh"
#include "support/reference.cuh"
#include "support/views.cuh"
#include "support/workload.cuh"

namespace bench::reduce_lines_workloads {
namespace {

/// Rows without padding.
template <class T>
plane<T> dense_image(trial& t, extent shape) {
  auto const items = reference::random<T>(t, {1, shape.rows * shape.cols});
  return {items.data, shape.rows, shape.cols, static_cast<std::size_t>(shape.cols) * sizeof(T)};
}

/// What one writes by hand: a thread adds up a part of a line, and then adds that to the line's
/// sum.
template <class T, class Sum>
void sum_lines_by_hand(plane<T> in, plane<Sum> out, bool of_rows) {
  constexpr int part = 64;
  auto const lines = static_cast<int>(out.cols);
  auto const length = static_cast<int>(of_rows ? in.cols : in.rows);
  int const parts = (length + part - 1) / part;
  if (parts > 1) check(cudaMemsetAsync(out.data, 0, out.bytes(), stream()));
  by_hand({1, out.cols * parts}, [=] __device__(int, int thread) {
    int const line = of_rows ? thread / parts : thread % lines;
    Sum total = 0;
    for (int i = of_rows ? thread % parts : thread / lines; i < length; i += parts) {
      total += of_rows ? in(line, i) : in(i, line);
    }
    parts > 1 ? atomicAdd(out.data + line, total) : out.data[line] = total;
  });
}

template <class T, class Sum>
void sum_lines(trial& t, extent shape, bool of_rows) {
  auto const in = dense_image<T>(t, shape);
  auto const expected = t.allocate<Sum>({1, of_rows ? in.rows : in.cols});
  sum_lines_by_hand(in, expected, of_rows);
  auto const out = t.output(expected);
  t.moves(in.bytes() + out.bytes());

  fw::gpu const ex{stream()};
  t.time("furrow", [&, from = view_of<layout::pitched>(in), to = view_of(out)] {
    of_rows ? fw::reduce_rows(ex, from, to, 0, plus{}) : fw::reduce_cols(ex, from, to, 0, plus{});
  });
  t.time("by hand", [&] { sum_lines_by_hand(in, out, of_rows); });
  scratch const temporary{t.allocate<char>(scratch_extent)};
  if (of_rows) t.time("cub", [&] { cub_row_sums(in, out, temporary); });
}

template <class T, class Sum>
void add_shapes(index_t side) {
  index_t const many = side * side / 7;
  for (bool const of_rows : {true, false}) {
    auto const add_shape = [&](std::string const& name, extent shape) {
      add(std::string{of_rows ? "reduce_rows/" : "reduce_cols/"} + name_of<T>() + "/" + name,
          [=](trial& t) { sum_lines<T, Sum>(t, shape, of_rows); });
    };
    add_shape("square", {side, side});
    add_shape("7cols", {many, 7});
    add_shape("7rows", {7, many});
    add_shape("100cols", {side * side / 100, 100});
    add_shape("1081x1921", {1081, 1921});
  }
}

void add_workloads() {
  add_shapes<f32, f32>(8192);
  add_shapes<u8, u32>(16384);
}

registration const workloads{add_workloads};

}  // namespace
}  // namespace bench::reduce_lines_workloads
