// The geometry of an image tile in shared memory. Pure functions, so tested without a GPU.
#pragma once

#include <furrow/kernel/geometry.hpp>

namespace furrow::detail {

// Pixels in one of a tile's packets.
template <class T>
inline constexpr int tile_packet_length = packet_length(vector_bytes, {size_of<T>});

// How the wanted columns [first, last) of a tile are loaded: packets [first_packet, last_packet)
// lie in the image and come whole, while `left` columns from `first` and `right` columns up to
// `last` come one by one, through the border.
struct tile_cover {
  int first_packet;
  int last_packet;
  int left;
  int right;
};

// The tile's column 0 is the image's column `origin`.
FURROW_HOST_DEVICE constexpr tile_cover cover_columns(index_t origin, int first, int last,
                                                      index_t cols, int length) {
  int const reach = round_up(last, length);
  int const first_packet =
      greater(first / length, ceil_div(static_cast<int>(clamped(-origin, 0, reach)), length));
  int const last_packet = static_cast<int>(clamped(cols - origin, 0, reach)) / length;
  if (last_packet <= first_packet) return {0, 0, last - first, 0};
  return {first_packet, last_packet, greater(first_packet * length - first, 0),
          greater(last - last_packet * length, 0)};
}

}  // namespace furrow::detail
