// The plans of the chain kernel, on random graphs and for GPUs that need not be there.
#include <furrow/engine/chain/passes.hpp>
#include <random>

#include "support/testing.hpp"

namespace compose_layout_suite {
namespace {

using namespace fw::detail;

constexpr gpu_limits h100{132, 228 << 10};
constexpr gpu_limits t4{40, 64 << 10};

chain_limits limits_for(gpu_limits card) { return {128, 4, 3, 16, 3 << 10, false, card, 11}; }

struct graph {
  std::vector<stage_outline> all;

  graph(int rows, int cols) {
    stage_outline& image = all.emplace_back();
    image.is_stored = true;
    set_shape(image, rows, cols);
  }

  // A stage of floats with these axes, whose sizes are filled in.
  void add(std::vector<int> const& inputs, stage_axis rows, stage_axis cols, int cost) {
    stage_outline made;
    made.inputs = inputs;
    made.is_step = made.knows_parity = true;
    made.axes[0] = rows;
    made.axes[1] = cols;
    made.cost = made.cost_alone = cost;
    made.penalty = 20;
    auto const size = [&](int a) {
      stage_axis& own = made.axes[a];
      own.patch = 4;
      return ceil_div(all[as_size(inputs[0])].axes[a].size * own.factor - own.corner, own.step);
    };
    set_shape(made, size(0), size(1));
    for (int const input : inputs) ++all[as_size(input)].readers;
    all.push_back(made);
  }

  [[nodiscard]] int last() const { return static_cast<int>(all.size()) - 1; }

 private:
  static void set_shape(stage_outline& stage, int rows, int cols) {
    stage.pixel_bytes = 4;
    stage.axes[0].size = rows;
    stage.axes[1].size = cols;
    stage.pixels = static_cast<double>(rows) * cols;
  }
};

graph random_graph(std::mt19937& random) {
  auto const draw = [&](int bound) {
    return static_cast<int>(random() % static_cast<unsigned>(bound));
  };
  graph made(40 + draw(3000), 40 + draw(3000));
  for (int left = 2 + draw(5); left > 0; --left) {
    int const kind = draw(8);
    auto const axis = [&] {
      return stage_axis{.corner = kind == 0 ? draw(3) : 0,
                        .step = kind == 1 ? 1 + draw(3) : 1,
                        .factor = kind == 2 ? 1 + draw(3) : 1,
                        .radius = kind == 2 ? 0 : draw(4),
                        .mode = static_cast<fw::border>(draw(5))};
    };
    std::vector<int> inputs{made.last()};
    int const other = draw(made.last() + 1);
    auto const& axes = made.all[as_size(other)].axes;
    if (kind > 2 && axes[0].size == made.all.back().axes[0].size &&
        axes[1].size == made.all.back().axes[1].size) {
      inputs.push_back(other);
    }
    made.add(inputs, axis(), axis(), 10);
  }
  return made;
}

int floor_div(int a, int b) { return a >= 0 ? a / b : -((b - 1 - a) / b); }

}  // namespace

TEST_CASE("every step of a tile holds what its readers need, in memory that no live step shares") {
  std::mt19937 random(5);
  int fused = 0;
  for (int round = 0; round < 2000; ++round) {
    graph const stages = random_graph(random);
    chain_limits const limits = limits_for(round % 4 == 0 ? t4 : h100);
    auto const pass = pass_planner::best(stages.all, stages.last(), true, limits);
    if (!pass) continue;
    INFO("round ", round);
    ++fused;
    REQUIRE(pass->shared_bytes <= limits.gpu.max_block_bytes());
    auto const end_of = [](chain_step const& step) {
      return step.offset + step.rows.count * step.pitch;
    };

    chain_step const& last = pass->steps.back();
    REQUIRE(last.rows.first <= 0);
    REQUIRE(last.cols.first <= 0);
    REQUIRE(fw::index_t{pass->header.layer_tiles.value()} ==
            ceil_div(last.rows.size - last.rows.first, last.rows.stride) *
                ceil_div(last.cols.size - last.cols.first, last.cols.stride));

    for (auto s = as_size(pass->header.loads); s < pass->steps.size(); ++s) {
      stage_outline const& stage = stages.all[as_size(pass->stages[s])];
      for (int const input : stage.inputs) {
        auto const from = as_size(std::ranges::find(pass->stages, input) - pass->stages.begin());
        REQUIRE(from < s);
        chain_step const& held = pass->steps[from];
        REQUIRE(held.cols.count * 4 <= held.pitch);
        REQUIRE(end_of(held) <= pass->shared_bytes);
        for (std::size_t later = from + 1; later <= s; ++later) {
          REQUIRE((end_of(pass->steps[later]) <= held.offset ||
                   end_of(held) <= pass->steps[later].offset));
        }
        for (int const a : {0, 1}) {
          step_axis const& own = a == 0 ? pass->steps[s].rows : pass->steps[s].cols;
          step_axis const& given = a == 0 ? held.rows : held.cols;
          stage_axis const& reads = stage.axes[a];
          for (int const tile : {0, 1, 7}) {
            auto const centre = [&](int i) {
              return reads.corner + (own.first + tile * own.stride + i) * reads.step;
            };
            int const first = given.first + tile * given.stride;
            REQUIRE(floor_div(centre(0) - reads.radius, reads.factor) >= first);
            REQUIRE(floor_div(centre(own.count - 1) + reads.radius, reads.factor) <
                    first + given.count);
          }
        }
      }
    }
  }
  CHECK(fused > 1000);
}

TEST_CASE("light stages share a pass, and costly ones run alone") {
  auto const steps_in_last_pass = [](int cost) {
    graph stages(8192, 8192);
    for (int i = 0; i < 2; ++i) stages.add({stages.last()}, {.radius = 1}, {.radius = 1}, cost);
    auto const pass = pass_planner::best(stages.all, stages.last(), false, limits_for(h100));
    return pass ? std::ssize(pass->steps) - pass->header.loads : 0;
  };
  CHECK(steps_in_last_pass(10) == 2);
  CHECK(steps_in_last_pass(500) == 0);
}

TEST_CASE("a long function goes by pixels on a small image, and in patches on a large one") {
  auto const has_patches = [](int side) {
    graph stages(side, side);
    for (int i = 0; i < 2; ++i) stages.add({stages.last()}, {.radius = 1}, {.radius = 1}, 200);
    auto const pass = best_layout(stages.all, {1, 2}, false, limits_for(h100));
    return pass ? std::optional(pass->steps.back().patch_count != 0) : std::nullopt;
  };
  CHECK(has_patches(128) == false);
  CHECK(has_patches(4096) == true);
}

TEST_CASE("readers that lie far apart in one image share no pass") {
  for (int const a : {0, 1}) {
    for (int const apart : {4, 1 << 20, 1 << 24, 1 << 26}) {
      graph stages(a == 0 ? apart + 64 : 64, a == 0 ? 64 : apart + 64);
      stage_axis const far{.corner = apart};
      stages.add({0}, a == 0 ? far : stage_axis{}, a == 0 ? stage_axis{} : far, 10);
      stages.add({0}, {}, {}, 10);
      stages.add({1, 2}, {}, {}, 10);
      CHECK(best_layout(stages.all, {1, 2, 3}, true, limits_for(h100)).has_value() == (apart == 4));
    }
  }
}

TEST_CASE("a tile_order has every tile once, and ends with inner ones") {
  std::mt19937 random(6);
  auto const draw = [&](int bound) { return std::uniform_int_distribution(0, bound - 1)(random); };
  for (int round = 0; round < 2000; ++round) {
    INFO("round ", round);
    int const rows = 1 + draw(12);
    int const cols = 1 + draw(12);
    int_span const inner_rows{draw(3), rows - draw(3)};
    int_span const inner_cols{draw(3), cols - draw(3)};
    int const late = draw(60);
    tile_order const order(rows, cols, inner_rows, inner_cols, late);
    int const inner = max(inner_rows.size(), 0) * max(inner_cols.size(), 0);

    std::vector<int> taken(as_size(rows * cols));
    for (int i = 0; i < rows * cols; ++i) {
      auto const [row, col] = order[i];
      REQUIRE((int_span{0, rows}.has(row) && int_span{0, cols}.has(col)));
      REQUIRE(++taken[as_size(row * cols + col)] == 1);
      if (i >= rows * cols - min(late, inner))
        REQUIRE((inner_rows.has(row) && inner_cols.has(col)));
    }
  }
}

TEST_CASE("a small_divisor is exact for every item of a tile") {
  int wrong = 0;
  for (int value = 1; value <= block_size; ++value) {
    small_divisor const by(value);
    for (int i = 0; i < 1 << 14; ++i)
      wrong += by.quotient(i) != i / value || by.remainder(i) != i % value ? 1 : 0;
  }
  CHECK(wrong == 0);
}

}  // namespace compose_layout_suite
