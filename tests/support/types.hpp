// Short names for the types of test data.
#pragma once

#include <cstdint>
#include <furrow/core.hpp>

using fw::index_t;
using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;
