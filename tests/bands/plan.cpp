#include <furrow/engine/bands/plan.hpp>
#include <vector>

#include "support/testing.hpp"

namespace bands_plan_suite {

using fw::detail::band_layout;

TEST_CASE("bands fit any budget that holds a row, and cover each row once") {
  for (index_t const halo : {0, 1, 7, 500}) {
    for (bool const wraps : {false, true}) {
      band_layout const job{100, 10, 4, halo, wraps};
      index_t const least = 4 * (job.held(1) * 10 + 4);
      CHECK_REFUSED(("is " + std::to_string(least)).c_str(),
                    fw::detail::plan_band_height("test", job, least - 1, 4, 1));
      for (index_t budget = least; budget < 100 * least; budget += budget / 7) {
        index_t const height = fw::detail::plan_band_height("test", job, budget, 4, 1);
        index_t next = 0;
        for (index_t index = 0; next < job.rows; ++index) {
          auto const rows = job.band(index, height);
          REQUIRE(rows.first == next);
          REQUIRE(rows.held <= job.held(height));
          next += rows.count;
        }
        CHECK(next == job.rows);
        CHECK(4 * (job.held(height) * 10 + height * 4) <= budget);
      }
    }
  }
}

TEST_CASE("a wrapping halo goes round the image as often as it has to") {
  band_layout const job{3, 1, 1, 4, true};
  std::vector<index_t> held;
  job.for_each_held_run(job.band(1, 2), [&](index_t at, index_t row, index_t count) {
    CHECK(as_size(at) == held.size());
    for (index_t i = 0; i < count; ++i) held.push_back(row + i);
  });
  CHECK(held == std::vector<index_t>{1, 2, 0, 1, 2, 0, 1, 2, 0});
}

TEST_CASE("the height of a band does not grow with the image") {
  auto const height = [](index_t rows) {
    return fw::detail::plan_band_height("test", {rows, 0, 131072 * 4, 0, false}, 1 << 30, 4, 1);
  };
  CHECK(height(65536) == 64);
  CHECK(height(index_t{1} << 40) == 64);
}

}  // namespace bands_plan_suite
