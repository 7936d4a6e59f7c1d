#pragma once

#include <cstdint>
#include <furrow/core/detail/arithmetic.hpp>
#include <type_traits>

namespace furrow::detail {

// Room for a T that needs no default constructor. In words where possible, since device code keeps
// each member in a register of its own.
template <class T, int Alignment = align_of<T>>
struct alignas(Alignment) uninitialized_storage {
  using unit = std::conditional_t<alignof(T) >= 4, std::uint32_t, unsigned char>;
  unit parts[size_of<T> / size_of<unit>];
};

}  // namespace furrow::detail
