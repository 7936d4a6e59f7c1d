// reduce_rows, reduce_cols and reduce_layers.
#include <cmath>
#include <furrow/reduce.cuh>

#include "support/arena.hpp"
#include "support/cuda.hpp"
#include "support/edges.hpp"
#include "support/functions.hpp"

namespace reduce_lines_suite {
namespace {

template <class T, class Ex>
void check_images() {
  Ex const ex;
  std::vector<fw::shape2> shapes{{0, 0}, {7, 70'001}, {70'001, 7}, {4200, 130}, {1, 600'000}};
  for (index_t const size : sizes_around({8, 16, 32, 64, 128, 256, 1024, 4096, 16'384})) {
    shapes.insert(shapes.end(), {{size, 5}, {5, size}});
    if (size < 2000) shapes.emplace_back(size, 67);
  }
  for (fw::shape2 const shape : shapes) {
    arena<Ex> memory((shape.rows + 1) * (shape.cols + 2) * 4);
    memory.publish();
    index_t const skew = shape.rows % 2 * bytes_of<T>;
    auto const in = memory.template rows<T>(shape, skew, skew);
    auto const of_rows = memory.template items<u32>(shape.rows, 4);
    auto const of_cols = memory.template items<u32>(shape.cols, 4);
    fw::reduce_rows(ex, in.view, of_rows.line(), 1000, add{});
    fw::reduce_cols(ex, in.view, of_cols.line(), 7, add{});

    for (index_t col = 0; col < shape.cols; ++col) of_cols[col] = 7;
    for (index_t row = 0; row < shape.rows; ++row) {
      of_rows[row] = 1000;
      for (index_t col = 0; col < shape.cols; ++col) {
        of_rows[row] += in(row, col);
        of_cols[col] += in(row, col);
      }
    }
    INFO(shape.rows, "x", shape.cols);
    REQUIRE_MIRRORED(memory);
  }
}

// Has no identity, no default constructor and no assignment.
struct larger {
  FURROW_HOST_DEVICE awkward operator()(awkward a, awkward b) const { return a.id < b.id ? b : a; }
};

struct negated_sum {
  FURROW_HOST_DEVICE awkward operator()(u8 x, fw::index3 at) const {
    return awkward{-x - static_cast<int>(at.layer + at.row + at.col)};
  }
};

struct alignas(128) whole_line {
  u32 count;
  u32 unused[31];
};

struct add_counts {
  FURROW_HOST_DEVICE whole_line operator()(u8 x) const { return {x, {}}; }
  FURROW_HOST_DEVICE whole_line operator()(whole_line const& a, whole_line const& b) const {
    return {a.count + b.count, {}};
  }
};

}  // namespace

TEST_ON_BOTH("each row and column of bytes is added up once, in the type of the output") {
  check_images<u8, Ex>();
}

TEST_ON_BOTH("each row and column of words is added up once") { check_images<u32, Ex>(); }

TEST_ON_BOTH("a volume has a result for each layer, and for each row and column of each") {
  Ex const ex;
  arena<Ex> memory(1 << 22);
  for (fw::shape3 const shape :
       {fw::shape3{0, 3, 3}, {3, 0, 3}, {3, 3, 0}, {500, 2, 3}, {3, 700, 70}, {2, 3, 20'000}}) {
    auto const [layers, rows, cols] = shape;
    memory.clear();
    memory.publish();
    auto const all = memory.template items<u8>(layers * (rows + 1) * (cols + 2));
    auto const in =
        fw::zip(all.line().reshape({layers, rows + 1, cols + 2}).sub({0, 1, 1, layers, rows, cols}),
                fw::lazy::indices(shape));
    auto const of_layers = memory.template items<awkward>(layers);
    auto const of_rows = memory.template rows<awkward>({layers, rows}, 4, 8);
    auto const of_cols = memory.template rows<awkward>({layers, cols}, 4, 8);
    awkward const init{-9000};
    fw::reduce_layers(ex, in, of_layers.line(), init, larger{}, negated_sum{});
    fw::reduce_rows(ex, in, of_rows.view, init, larger{}, negated_sum{});
    fw::reduce_cols(ex, in, of_cols.view, init, larger{}, negated_sum{});

    for (auto const& out : {of_layers, of_rows, of_cols}) {
      for (index_t i = 0; i < out.view.size(); ++i) out.set(i, init);
    }
    for (index_t i = 0; i < layers * rows * cols; ++i) {
      fw::index3 const at{i / cols / rows, i / cols % rows, i % cols};
      awkward const value =
          negated_sum{}(all[(at.layer * (rows + 1) + at.row + 1) * (cols + 2) + at.col + 1], at);
      for (auto const& [out, k] : {std::pair{of_layers, at.layer},
                                   {of_rows, i / cols},
                                   {of_cols, at.layer * cols + at.col}}) {
        out.set(k, larger{}(out[k], value));
      }
    }
    INFO(layers, "x", rows, "x", cols);
    REQUIRE_MIRRORED(memory);
  }
}

TEST_ON_BOTH("float sums of long lines are right to a part in a million") {
  Ex const ex;
  constexpr index_t length = 1'000'003;
  auto const items = fw::make_array<float>(ex, 3 * length, 0.7F);
  auto sums = fw::make_array<float>(ex, {2, 3});
  fw::reduce_rows(ex, items.view().reshape({3, length}), sums.row(0), 0, add{});
  fw::reduce_cols(ex, items.view().reshape({length, 3}), sums.row(1), 0, add{});
  for (float const sum : to_vector(ex, sums))
    CHECK(std::abs(sum / (double{0.7F} * length) - 1) < 1e-6);
}

TEST_ON_BOTH("a column's value may have 128 bytes, and be aligned to them") {
  Ex const ex;
  auto out = fw::make_array<whole_line>(ex, 40);
  fw::reduce_cols(ex, fw::make_array<u8>(ex, {1000, 40}, u8{3}), out, whole_line{}, add_counts{},
                  add_counts{});
  for (whole_line const& each : fw::download(ex, out)) CHECK(each.count == 3000);
}

TEST_ON_BOTH("an output of another size, or one that overlaps, is refused") {
  Ex const ex;
  auto image = fw::make_array<u32>(ex, {3, 4}, 1U);
  auto out = fw::make_array<u32>(ex, 4, 9U);
  CHECK_REFUSED("'out' has 4 elements but 'in' has 3 rows",
                fw::reduce_rows(ex, image, out, 0, add{}));
  CHECK_REFUSED("'out' overlaps 'in'", fw::reduce_cols(ex, image, image.row(2), 0, add{}));
  CHECK(to_vector(ex, out) == std::vector<u32>(4, 9));
}

}  // namespace reduce_lines_suite
