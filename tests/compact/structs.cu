// Items of odd sizes, and items too large for a tile.
#include "compact/checks.cuh"

namespace compact_structs_suite {
namespace {

template <class T, class Ex>
void check_struct(Ex ex) {
  check_scenarios<T>(ex, edge_scenarios<T>());
}

}  // namespace

TEST_ON_BOTH("small structs") {
  check_struct<blob<3>>(Ex{});
  check_struct<blob<12, 4>>(Ex{});
  check_struct<blob<16, 16>>(Ex{});
  check_struct<awkward>(Ex{});
}

TEST_ON_BOTH("structs less aligned than their size") {
  check_struct<blob<8>>(Ex{});
  check_struct<blob<6, 2>>(Ex{});
}

TEST_ON_BOTH("large structs") {
  check_struct<blob<132, 4>>(Ex{});
  check_struct<blob<144, 16>>(Ex{});
  check_scenarios<blob<4096>>(Ex{}, {{{1, 70}, 128, 1, 3}, {{3, 5}, 200, 0, 0, 7}});
}

TEST_ON_BOTH("structs, in random shapes [large]") {
  check_scenarios<blob<3>>(Ex{}, random_scenarios<blob<3>>(100));
  check_scenarios<blob<12, 4>>(Ex{}, random_scenarios<blob<12, 4>>(100));
  check_scenarios<blob<4096>>(Ex{}, {{{1, 2100}}});
}

}  // namespace compact_structs_suite
