// Items of 1, 2, 4 and 8 bytes.
#include "compact/checks.cuh"

TEST_ON_BOTH("numbers, around every edge") {
  check_scenarios<u8>(Ex{}, edge_scenarios<u8>());
  check_scenarios<u16>(Ex{}, edge_scenarios<u16>());
  check_scenarios<u32>(Ex{}, edge_scenarios<u32>());
  check_scenarios<u64>(Ex{}, edge_scenarios<u64>());
}

TEST_ON_BOTH("bytes and pairs, too many for small tiles") {
  check_scenarios<u8>(Ex{}, {{{1, (1 << 21) + 1}, 128, 5, 2}});
  check_scenarios<u16>(Ex{}, {{{1025, 2047}, 30, 1, 3, 1}});
}

TEST_ON_BOTH("numbers, at every misalignment") {
  check_scenarios<u8>(Ex{}, misaligned_scenarios<u8>());
  check_scenarios<u16>(Ex{}, misaligned_scenarios<u16>());
  check_scenarios<u32>(Ex{}, misaligned_scenarios<u32>());
  check_scenarios<u64>(Ex{}, misaligned_scenarios<u64>());
}

TEST_ON_BOTH("numbers, in random shapes and in hundreds of tiles [large]") {
  check_scenarios<u8>(Ex{}, random_scenarios<u8>(150));
  check_scenarios<u16>(Ex{}, random_scenarios<u16>(100));
  check_scenarios<u32>(Ex{}, random_scenarios<u32>(100));
  check_scenarios<u64>(Ex{}, random_scenarios<u64>(100));
  check_scenarios<u8>(Ex{}, {{{1, 5'000'001}, 128, 1, 3}, {{1201, 4095}, 250, 0, 0, 1}});
  check_scenarios<u64>(Ex{}, {{{1, 2'000'001}, 250, 1, 0}});
}
