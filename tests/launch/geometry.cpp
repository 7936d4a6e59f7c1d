#include <furrow/runtime/grid.hpp>

#include "support/testing.hpp"

namespace launch_geometry_suite {

namespace detail = fw::detail;

TEST_CASE("a grid has a thread for every position, wherever one can") {
  for (int const threads : {256, 96, 1}) {
    index_t const most_rows = index_t{threads} * 65'535;
    for (index_t const rows :
         {index_t{1}, index_t{7}, index_t{65'535}, most_rows / 2 + 1, most_rows}) {
      for (index_t const cols : {1, 3, 300, 64 << 20}) {
        auto const [grid, block] = detail::cover_all({rows, cols}, threads);
        INFO(rows, "x", cols, " in blocks of ", threads);
        REQUIRE((grid.rows <= 65'535 && block.rows * block.cols <= threads));
        REQUIRE((grid.rows * block.rows >= rows && (grid.rows - 1) * block.rows < rows));
        REQUIRE((grid.cols * block.cols >= cols && (grid.cols - 1) * block.cols < cols));
      }
    }
  }
}

TEST_CASE("beyond that it is as large as a grid can be") {
  CHECK(detail::cover_all({1, index_t{1} << 50}, 256).grid == fw::shape2{1, INT32_MAX});
  CHECK(detail::cover_all({1 << 30, 256}, 256).grid == fw::shape2{65'535, 1});
}

}  // namespace launch_geometry_suite
