// How the wide filters divide their work, also on cards that the tests do not run on.
#include <furrow/engine/filter/plans.hpp>
#include <random>
#include <set>

#include "support/testing.hpp"

namespace filter_geometry_suite {
namespace {

namespace detail = fw::detail;

constexpr detail::gpu_limits cards[] = {{40, 64 << 10}, {84, 100 << 10}, {132, 228 << 10}};

using offset_set = std::set<std::pair<index_t, index_t>>;

// The offsets that an output takes in by the plan, whose steps must stay within their tile.
offset_set offsets_taken(detail::chord_plan const& plan, detail::chord_tile const& tile) {
  using enum detail::chord_step::action;
  REQUIRE(plan.rows * plan.pitch <= tile.most_words);
  offset_set taken;
  fw::index2 corner{};
  fw::rect valid{};  // the keys that hold `span` pixels
  index_t span = 1;
  auto const require_valid = [&](fw::rect part) {
    REQUIRE((part.row >= valid.row && part.row + part.rows <= valid.row + valid.rows));
    REQUIRE(part.col + part.cols <= valid.cols);
  };
  for (detail::chord_step const& step : plan.steps) {
    if (step.what == load) {
      corner = {step.a, step.b};
      valid = {0, 0, step.rows, step.width};
      span = 1;
      REQUIRE((step.rows <= plan.rows && step.width <= std::min(plan.pitch, tile.most_width())));
    } else if (step.what == widen) {
      REQUIRE(step.b == span * tile.apart);
      require_valid({step.a, step.b, step.rows, step.width});
      valid = {step.a, 0, step.rows, step.width};
      span *= 2;
    } else {
      for (int const place : {step.a, step.b}) {
        fw::index2 const at{place / plan.pitch, place % plan.pitch};
        require_valid({at.row, at.col, tile.rows, tile.width});
        for (index_t i = 0; i < span; ++i) {
          taken.emplace(corner.row + at.row, corner.col + at.col / tile.apart + i);
        }
      }
    }
  }
  return taken;
}

}  // namespace

TEST_CASE("a footprint's steps take in each of its offsets, and no other") {
  std::mt19937 random;
  auto speckles = std::vector<u8>(40 * 300);
  for (u8& mark : speckles) mark = random() % 3 != 0 ? 1 : 0;
  for (fw::footprint const& shape :
       {fw::footprint::disk(0), fw::footprint::disk(7), fw::footprint::disk(70),
        fw::footprint::cross(200),
        fw::footprint{fw::view2d<u8, fw::host>{speckles.data(), {40, 300}}}}) {
    offset_set expected;
    for (detail::chord const& each : detail::chords_of(shape)) {
      for (index_t i = 0; i < each.cols; ++i) expected.emplace(each.row, each.col + i);
    }
    for (detail::gpu_limits const card : cards) {
      int const bytes = card.max_block_bytes();
      for (detail::chord_tile const tile :
           {detail::chord_tile{64, 128, 1, bytes / 4}, {64, 64, 3, bytes / 8}}) {
        CHECK(offsets_taken(detail::plan_chords(detail::chords_of(shape), tile), tile) == expected);
      }
    }
  }
}

TEST_CASE("no card cuts a disk into slivers") {
  for (detail::gpu_limits const card : cards) {
    detail::chord_tile const tile{64, 128, 1, card.max_block_bytes() / 4};
    for (int radius = 1; radius <= 130; ++radius) {
      auto const plan = detail::plan_chords(detail::chords_of(fw::footprint::disk(radius)), tile);
      CHECK(plan.rows - tile.rows + 1 >= std::min(2 * radius + 1, 5));
    }
  }
}

TEST_CASE("a ring fits its card, and takes a Gaussian of sigma 5 on any") {
  for (detail::gpu_limits const card : cards) {
    for (index_t const side : {1, 11, 41, 96, 97}) {
      for (int const channels : {1, 4}) {
        auto const plan = detail::plan_ring<float>({1, 2160, 3840}, {side, side}, channels, card);
        if (side <= 41 && channels == 1) REQUIRE(plan.has_value());
        if (!plan) continue;
        CHECK(plan->shared_bytes <= card.shared_bytes);
        CHECK(card.resident_blocks(plan->shared_bytes, 32) <=
              card.multiprocessors * detail::tuning::ring_blocks);
        CHECK(plan->ring_rows >= side + 31);
        CHECK(plan->rows > 0);
      }
    }
  }
}

TEST_CASE("a run is cut into parts that the kernels have, at the places that they need") {
  for (int count = 1; count <= 96; ++count) {
    int done = 0;
    while (done < count) {
      int const part = detail::next_part(count - done);
      REQUIRE((part == 16 || part == 8 || (part % 2 == 1 && part > 0 && part < 16)));
      REQUIRE((part == 1 || done % 8 == 0));
      done += part;
    }
    CHECK(done == count);
  }
}

}  // namespace filter_geometry_suite
