// Borders, patterns and tiles, without a GPU.
#include <algorithm>
#include <furrow/block/geometry.hpp>
#include <furrow/engine/stencil/geometry.hpp>
#include <furrow/engine/stencil/register_plan.hpp>
#include <furrow/expr/batch.hpp>
#include <furrow/expr/pattern.hpp>
#include <string>
#include <vector>

#include "stencil/reference.hpp"

namespace stencil_geometry_suite {
namespace {

using taps = std::vector<fw::index2>;

taps taps_of(fw::pattern const& p) { return {p.begin(), p.end()}; }

std::string continued(fw::border mode) {
  std::string text;
  for (index_t i = -2; i < 6; ++i) {
    index_t const at = fw::detail::map_index(i, 4, mode);
    text += at == fw::detail::no_pixel ? 'k' : static_cast<char>('a' + at);
  }
  return text;
}

}  // namespace

TEST_CASE("borders continue a b c d as documented") {
  CHECK(continued(fw::border::constant) == "kkabcdkk");
  CHECK(continued(fw::border::clamp) == "aaabcddd");
  CHECK(continued(fw::border::wrap) == "cdabcdab");
  CHECK(continued(fw::border::symmetric) == "baabcddc");
  CHECK(continued(fw::border::mirror) == "cbabcdcb");
}

TEST_CASE("borders hold however far outside") {
  for (fw::border const mode : all_borders) {
    for (index_t size = 1; size <= 6; ++size) {
      for (index_t i = -40; i <= 40; ++i) {
        REQUIRE(fw::detail::map_index(i, size, mode) == fold(i, size, mode));
      }
      // 120 is a multiple of every period here.
      REQUIRE(fw::detail::map_index(INT64_MAX, size, mode) ==
              fold(INT64_MAX % 120 + 120, size, mode));
      REQUIRE(fw::detail::map_index(INT64_MIN, size, mode) ==
              fold(INT64_MIN % 120 - 120, size, mode));
    }
  }
}

TEST_CASE("rings start east, turn south, and round symmetrically") {
  CHECK(taps_of(fw::pattern::rings({0, 1}, 4)) ==
        taps{{0, 0}, {0, 0}, {0, 0}, {0, 0}, {0, 1}, {1, 0}, {0, -1}, {-1, 0}});
  // cos 60 degrees is a tie, which the last bit of a cosine would otherwise decide.
  CHECK(taps_of(fw::pattern::rings({1}, 6)) ==
        taps{{0, 1}, {1, 1}, {1, -1}, {0, -1}, {-1, -1}, {-1, 1}});
  for (double const radius : {0.5, 1.5, 3.0, 5.0, 7.0, 101.0}) {
    auto const ring = fw::pattern::rings(std::vector{radius}, 24);
    for (int j = 0; j < 24; ++j) {
      REQUIRE(ring[(j + 12) % 24] == fw::index2{-ring[j].row, -ring[j].col});
      REQUIRE(ring[(j + 6) % 24] == fw::index2{ring[j].col, -ring[j].row});
    }
  }
}

TEST_CASE("box, cross and disk list their taps row by row") {
  CHECK(taps_of(fw::pattern::box(0)) == taps{{0, 0}});
  CHECK(taps_of(fw::pattern::box(1)) ==
        taps{{-1, -1}, {-1, 0}, {-1, 1}, {0, -1}, {0, 0}, {0, 1}, {1, -1}, {1, 0}, {1, 1}});
  CHECK(taps_of(fw::pattern::cross(1)) == taps{{-1, 0}, {0, -1}, {0, 0}, {0, 1}, {1, 0}});
  CHECK(fw::pattern::disk(2).size() == 13);
  CHECK(fw::pattern::disk(5).size() == 81);
}

TEST_CASE("a pattern has at most 1024 taps, each within 32 bits") {
  CHECK(fw::pattern{taps(1024)}.size() == 1024);
  CHECK_REFUSED("at most 1024 taps", fw::pattern{taps(1025)});
  CHECK_REFUSED("'radius' is 16", fw::pattern::box(16));
  CHECK_REFUSED("'radius' is -1", fw::pattern::disk(-1));
  CHECK_REFUSED("'points' is 0", fw::pattern::rings({1}, 0));
  CHECK_REFUSED("a radius is", fw::pattern::rings({-1.0}, 4));
  CHECK_REFUSED("a radius is", fw::pattern::rings({std::nan("")}, 4));
  CHECK_REFUSED("is beyond", fw::pattern{{0, INT64_MIN}});
}

TEST_CASE("a tile's wanted columns come once each, and packets only from inside the image") {
  constexpr int length = 4;
  for (index_t origin = -30; origin <= 30; ++origin) {
    for (index_t cols = 1; cols <= 25; ++cols) {
      for (int first = 0; first < 6; ++first) {
        for (int last = first + 1; last <= 22; ++last) {
          auto const cover = fw::detail::cover_columns(origin, first, last, cols, length);
          bool right = cover.last_packet * length < last + length;
          for (int c = 0; c < 24; ++c) {
            bool const in_packet =
                c >= cover.first_packet * length && c < cover.last_packet * length;
            bool const in_margin =
                (c >= first && c < first + cover.left) || (c >= last - cover.right && c < last);
            right &= c >= first && c < last ? in_packet != in_margin : !in_margin;
            right &= !in_packet || (origin + c >= 0 && origin + c < cols);
          }
          if (!right) FAIL("origin ", origin, ", cols ", cols, ", wanted ", first, " to ", last);
        }
      }
    }
  }
}

TEST_CASE("patches fill their tile, which holds their reach and fits shared memory") {
  using namespace fw::detail;
  for (int const size : {1, 2, 3, 4, 6, 8, 12, 16}) {
    for (int const out_size : {1, 2, 3, 4, 8, 16}) {
      for (int radius = 0; radius <= 4; ++radius) {
        for (int const cost : {1, 49, 5000}) {
          CAPTURE(size);
          CAPTURE(out_size);
          CAPTURE(radius);
          auto const plan = plan_patches(radius, radius, cost, size, {out_size});
          REQUIRE(plan.patch_rows > 0);
          CHECK(plan.rows % (warps_per_block * plan.patch_rows) == 0);
          CHECK(plan.rows % (warps_per_block * plan.paired_rows) == 0);
          CHECK(plan.margin >= radius);
          CHECK(plan.margin * size % vector_bytes == 0);
          CHECK(plan.patch_cols * size % 4 == 0);
          CHECK((plan.rows + 2 * radius) * plan.pitch() * size <= tuning::max_tile_bytes);
        }
      }
    }
  }
  CHECK(plan_patches(5, 5, 0, 1, {1}).patch_rows == 0);
  CHECK(plan_patches(1, 1, 1, 32, {1}).patch_rows == 0);
}

TEST_CASE("strips cover the output, and their tile holds the reach at any alignment") {
  using namespace fw::detail;
  constexpr int size = 4;
  constexpr int length = 4;
  for (fw::shape2 const shape : {fw::shape2{1, 1}, {3, 100'000}, {100'000, 3}, {4095, 4097}}) {
    for (int const side : {1, 2, 15, 40}) {
      CAPTURE(side);
      auto const plan = plan_strips(shape, {-side / 2, -side / 2, side, side}, size, length)
                            .value_or(strip_tiling{});
      int const cols = 1 << plan.lane_bits;
      CHECK(plan.tiles.rows * plan.rows >= shape.rows);
      CHECK(plan.tiles.cols * cols >= shape.cols);
      CHECK(plan.rows % tuning::strip_rows == 0);
      CHECK(plan.row_packets * length >= (length - 1) + cols + side - 1);
      CHECK(plan.shared_bytes == (plan.rows + side - 1) * plan.row_packets * length * size);
      CHECK(plan.shared_bytes <= tuning::max_tile_bytes);
    }
  }
  CHECK_FALSE(plan_strips({100, 100}, {0, 0, 500, 500}, size, length));
  CHECK_FALSE(plan_strips({100, 100}, {1 << 20, 0, 1, 1}, size, length));
}

TEST_CASE("the linear form of a border holds up to an image's size away") {
  for (fw::border const mode : all_borders) {
    for (int size = 1; size <= 9; ++size) {
      fw::detail::near_border const map{size, mode};
      int const reach = std::max(size - 1, 1);
      for (int i = -reach; i < size + reach; ++i) {
        CHECK(map(i) == fold(i, size, mode));
        for (int centre = 0; centre < size; ++centre) CHECK(map(centre, i - centre) == map(i));
      }
    }
  }
}

namespace {

// How often the tiles own each pixel; or nothing, if a run that one needs is misplaced.
std::vector<int> times_owned(fw::detail::axis_shape each, int size, int first, int count) {
  fw::detail::overlapped_axis const axis(each, size, first, count);
  std::vector<int> times(as_size(size));
  for (int tile = 0; tile < axis.tiles(); ++tile) {
    int needed = 0;
    int next = -1;
    for (int which = 0; which < each.spans; ++which) {
      auto const run = axis.span(each, tile, which);
      if (run.first < 0 || run.first + each.span > size) return {};
      if (!run.needs_any(each.margin)) continue;
      if (next >= 0 && run.first != next) return {};
      next = (run.first + each.span) % size;
      for (int i = 0; i < each.span; ++i) {
        needed += run.needs(i, each.margin) ? 1 : 0;
        times[as_size(run.first + i)] += run.needs(i) ? 1 : 0;
      }
    }
    if (needed != axis.span(each, tile, 0).owned + 2 * each.margin) return {};
  }
  return times;
}

}  // namespace

TEST_CASE("the tiles of a chain own each pixel once, and hold all that is within their margin") {
  int fitting = 0;
  for (int const run : {2, 4, 5, 12}) {
    for (int margin = 0; margin <= 24; ++margin) {
      fw::detail::axis_shape const each{run, 8, margin};
      for (int size = 1; size <= 200; ++size) {
        if (!each.fits(size)) continue;
        ++fitting;
        for (auto const& [first, count] :
             {std::pair{0, size}, std::pair{size / 3, (size + 1) / 2}, std::pair{size - 1, 1}}) {
          std::vector<int> expected(as_size(size));
          std::fill_n(expected.begin() + first, count, 1);
          INFO("runs of ", run, ", margin ", margin, ", ", count, " of ", size);
          REQUIRE(times_owned(each, size, first, count) == expected);
        }
      }
    }
  }
  CHECK(fitting > 5000);
}

TEST_CASE("a tile is folded until it is no wider than it must be, and still fits") {
  using namespace fw::detail;
  patch_tiling const bytes = with_folds(plan_patches(1, 1, 0, 1, {1}), 1, 1);
  CHECK((bytes.cols() >> folds_for(bytes, 129)) == 256);
  CHECK((bytes.cols() >> folds_for(bytes, 64)) == 64);
  CHECK((bytes.cols() >> folds_for(bytes, 1)) == 32);
  for (int size = 1; size <= 16; ++size) {
    for (int radius = 0; radius <= 4; ++radius) {
      patch_tiling const plan =
          with_folds(plan_patches(radius, radius, 0, size, {size}), radius, size);
      CHECK((plan.rows + 2 * radius) * plan.pitch() * size <= tuning::max_tile_bytes);
    }
  }
}

TEST_CASE("the blocks of iterate3 fill whole waves, and are never too deep") {
  using namespace fw::detail;
  CHECK(march_depth(512, 95, 264) == 64);
  CHECK(march_depth(256, 30, 264) == 32);
  for (index_t const layers : {1, 2, 63, 65, 1000, 70'000}) {
    for (index_t const tiles : {1, 7, 263, 265, 5000}) {
      int const depth = march_depth(layers, tiles, 264);
      CHECK((depth >= 1 && depth <= tuning::max_march_layers));
    }
  }
}

}  // namespace stencil_geometry_suite
