// A reach tells the stencil engine which pixels a function reads, and how it wants to see them:
//
//   bounds()        the least rectangle of offsets that holds them
//   reach(around)   the function's argument
//   in_tile(pitch)  the same reach for a tile of that pitch in bytes
#pragma once

#include <furrow/stencil/pattern.hpp>
#include <furrow/stencil/window.hpp>

namespace furrow::detail {

// A centred rectangle, known at compile time, as a window.
template <int RowR, int ColR = RowR>
struct fixed_reach {
  static constexpr int row_radius = RowR;
  static constexpr int col_radius = ColR;

  [[nodiscard]] FURROW_HOST_DEVICE constexpr rect bounds() const {
    return {-RowR, -ColR, 2 * index_t{RowR} + 1, 2 * index_t{ColR} + 1};
  }
  template <class T>
  FURROW_HOST_DEVICE window<T, RowR, ColR> operator()(neighbours<T> const& around) const {
    return window<T, RowR, ColR>(around);
  }
  [[nodiscard]] fixed_reach in_tile(int /*pitch*/) const { return {}; }
};

// A centred cuboid, known at compile time, for the engine of volumes. Its bounds are those in a
// layer.
template <int LayerR, int RowR, int ColR>
struct volume_reach {
  static constexpr int layer_radius = LayerR;
  using in_a_layer = fixed_reach<RowR, ColR>;

  [[nodiscard]] FURROW_HOST_DEVICE constexpr rect bounds() const { return in_a_layer{}.bounds(); }
  template <class T>
  FURROW_HOST_DEVICE window3<T, LayerR, RowR, ColR> operator()(
      volume_neighbours<T> const& around) const {
    return window3<T, LayerR, RowR, ColR>(around);
  }
};

// Any rectangle, as bare neighbours.
struct rect_reach {
  rect offsets;

  [[nodiscard]] FURROW_HOST_DEVICE rect bounds() const { return offsets; }
  template <class T>
  FURROW_HOST_DEVICE neighbours<T> operator()(neighbours<T> const& around) const {
    return around;
  }
  [[nodiscard]] rect_reach in_tile(int /*pitch*/) const { return *this; }
};

// For pixels of PixelBytes.
template <int PixelBytes>
class pattern_reach {
 public:
  // Lanes read the same tap at the same time, so the offsets are best left in the kernel's
  // arguments.
  struct tiled {
    rect offsets;
    int size;
    int bytes[pattern::max_size];

    [[nodiscard]] FURROW_HOST_DEVICE rect bounds() const { return offsets; }
    template <class T>
    FURROW_HOST_DEVICE samples<T> operator()(neighbours<T> const& around) const {
      return {around, bytes, size};
    }
  };

  explicit pattern_reach(pattern const& taps)
      : taps_(taps), bounds_(taps.empty() ? rect{0, 0, 1, 1} : bounds_of(taps)) {}

  [[nodiscard]] FURROW_HOST_DEVICE rect bounds() const { return bounds_; }
  template <class T>
  FURROW_HOST_DEVICE samples<T> operator()(neighbours<T> const& around) const {
    return {around, taps_.begin(), static_cast<int>(taps_.size())};
  }

  [[nodiscard]] tiled in_tile(int pitch) const {
    tiled made{bounds_, static_cast<int>(taps_.size()), {}};
    for (int k = 0; k < made.size; ++k) {
      made.bytes[k] = static_cast<int>(taps_[k].row * pitch + taps_[k].col * PixelBytes);
    }
    return made;
  }

 private:
  pattern taps_;
  rect bounds_;
};

}  // namespace furrow::detail
