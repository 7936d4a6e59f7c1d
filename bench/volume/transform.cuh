#pragma once

#include <furrow/launch.cuh>
#include <utility>

#include "map/functions.cuh"
#include "support/volume.cuh"

namespace bench {

/// Times a transform of a volume beside a kernel by hand, and returns its input and its output.
template <class T>
std::pair<volume<T>, volume<T>> time_transform(trial& t, volume_form const& how) {
  auto const in = random_volume<T>(t, how);
  auto const expected = [=] __device__(index_t layer, index_t row, index_t col) {
    return affine{}(in(layer, row, col));
  };
  auto const out = output_like(t, how, tabulated<T>(t, how, expected));
  t.moves(in.bytes() + out.bytes());

  fw::gpu const ex{stream()};
  t.time("furrow",
         [&, from = in.view(), to = out.view()] { fw::transform(ex, from, to, affine{}); });
  t.time("by hand", [&] { assign_by_hand(out, expected); });
  return {in, out};
}

}  // namespace bench
