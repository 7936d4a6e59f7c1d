#pragma once

#include <furrow/core/index.hpp>

namespace furrow {

/// A value and its position, which is an index_t, an index2 or an index3.
template <class T, class Index = index_t>
struct extremum {
  T value;
  Index index;
};

}  // namespace furrow
