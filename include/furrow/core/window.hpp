// What a stencil's function sees: a window of an image or a volume, or the samples of a pattern.
#pragma once

#include <furrow/core/border.hpp>
#include <furrow/core/tuple.hpp>

namespace furrow {
namespace detail {
namespace tuning {
// The largest window that window_at loads into registers: 5x5x5 or 11x11 floats.
inline constexpr int max_window_bytes = 512;
}  // namespace tuning

// An offset of a pattern. It has half the bytes of an index2, so that several patterns fit in a
// kernel's arguments.
struct tap {
  std::int32_t row;
  std::int32_t col;

  FURROW_HOST_DEVICE constexpr operator index2() const { return {row, col}; }
  FURROW_HOST_DEVICE friend constexpr bool operator==(tap a, tap b) {
    return a.row == b.row && a.col == b.col;
  }
};

// How a pixel of under 4 bytes is extracted from its 32-bit word. A byte permute runs on the
// integer unit, and is free before a conversion to float. A dot product runs on the multiplier,
// which leaves the integer unit to comparisons and sums; but its compile time grows with the square
// of the number of pixels read.
enum class extraction : std::uint8_t { none, by_permute, by_product };

// The strides of `neighbours`. With -rdc=true, nvcc would load a braced pair of constants from
// memory.
template <class... Bytes>
FURROW_ACCESSOR position_t<sizeof...(Bytes)> byte_strides(Bytes... bytes) {
  return {bytes...};
}

// The bytes to the start of a position's row.
FURROW_HOST_DEVICE constexpr index_t row_offset(index2 at, index2 strides) {
  return at.row * strides.row;
}

FURROW_HOST_DEVICE constexpr index_t row_offset(index3 at, index3 strides) {
  return at.layer * strides.layer + at.row * strides.row;
}

// The pixels around one position, wherever a kernel has them: in registers, in shared memory or in
// the image. An engine's kernel constructs only one kind, so no branch between the kinds survives
// inlining.
template <class T, int Rank = 2>
class neighbours {
  using position = position_t<Rank>;

 public:
  // Every pixel within reach lies in memory around first[phase], `strides` bytes apart along each
  // axis. `index` is the centre's position in the image.
  //
  // With an `extraction`, `first` and the row stride are multiples of 4 bytes. Small pixels are
  // then read as whole words, which the compiler loads once for all of a thread's positions.
  FURROW_HOST_DEVICE neighbours(position index, T const* first, position strides, int phase = 0,
                                extraction how = extraction::none)
      : index_(index), pixels_(first), strides_(strides), phase_(phase), how_(how) {}

  // Reads an image that starts at `first` through its border, at any distance.
  FURROW_HOST_DEVICE neighbours(position index, T const* first, position strides,
                                shape_t<Rank> shape, borders mode, T const& outside)
      : neighbours(index, first, strides) {
    has_border_ = true;
    shape_ = shape;
    mode_ = mode;
    outside_ = detail::bit_cast<uninitialized_storage<T>>(outside);
  }

  // Member I of pixels that are tuples.
  template <std::size_t I>
  [[nodiscard]] FURROW_HOST_DEVICE auto member() const {
    return part(&detail::item<I>(*pixels_), [](T const& pixel) { return detail::item<I>(pixel); });
  }

  // One channel of each pixel.
  [[nodiscard]] FURROW_HOST_DEVICE auto channel(int which) const {
    return part(reinterpret_cast<channel_t<T> const*>(pixels_) + which,
                [which](T const& pixel) { return detail::channel_of(pixel, which); });
  }

  // The neighbours of the position `rows` further down. They keep the same base, from which the
  // compiler sees which pixels the two share even if the row stride is not a constant.
  [[nodiscard]] FURROW_HOST_DEVICE neighbours below(int rows) const {
    neighbours around = *this;
    around.index_.row += rows;
    around.rows_down_ += rows;
    return around;
  }

  // The same pixels, for a kernel that checks the results of a whole patch with one branch.
  [[nodiscard]] FURROW_HOST_DEVICE neighbours noting_in(largest_result& largest) const {
    neighbours around = *this;
    around.largest_ = &largest;
    return around;
  }

  // saturate_checked, for a filter's result at the centre.
  template <class Y, class Sum>
  [[nodiscard]] FURROW_ACCESSOR Y result(Sum const& sum) const {
    if constexpr (FURROW_CHECKED && is_half<Y> && std::is_same_v<Sum, float>) {
      if (largest_ != nullptr) {
        largest_->template note<Y>(sum);
        return furrow::saturate<Y>(sum);
      }
    }
    return detail::saturate_checked<Y>(sum);
  }

  [[nodiscard]] FURROW_HOST_DEVICE position index() const { return index_; }

  // The centre's column within its thread's patch, or 0 if there is no patch.
  [[nodiscard]] FURROW_HOST_DEVICE int phase() const { return phase_; }

  FURROW_ACCESSOR T operator()(index_t drow, index_t dcol) const { return (*this)[{drow, dcol}]; }

  FURROW_ACCESSOR T operator[](position offset) const {
    if (has_border_) {
      position const at = map_position(moved(index_, offset), shape_, mode_);
      if (!is_pixel(at)) return detail::bit_cast<T>(outside_);
      return at_offset(row_offset(at, strides_) + at.col * strides_.col);
    }
    offset.row += rows_down_;
    T const* const row = detail::advance_bytes(pixels_, row_offset(offset, strides_));
#ifdef __CUDA_ARCH__
    if constexpr (align_of<T> < 4) {
      if (how_ != extraction::none) return extract(row, phase_ + static_cast<int>(offset.col));
    }
#endif
    if (strides_.col == size_of<T>) return detail::read(row[phase_ + offset.col]);
    return detail::read(*detail::advance_bytes(row, (phase_ + offset.col) * strides_.col));
  }

  // The pixel that lies `bytes` from `first`.
  [[nodiscard]] FURROW_ACCESSOR T at_offset(index_t bytes) const {
    return detail::read(*detail::advance_bytes(pixels_, bytes));
  }

 private:
  template <class, int>
  friend class neighbours;

  // `first` is a part of the first pixel, and `of` takes that part of any pixel.
  template <class Part, class Of>
  FURROW_HOST_DEVICE neighbours<Part, Rank> part(Part const* first, Of of) const {
    if (has_border_)
      return {index_, first, strides_, shape_, mode_, of(detail::bit_cast<T>(outside_))};
    neighbours<Part, Rank> around{index_, first, strides_, phase_};
    around.rows_down_ = rows_down_;
    return around;
  }

#ifdef __CUDACC__
  __device__ __forceinline__ T extract(T const* row, int col) const {
    constexpr int unit = align_of<T>;
    struct {
      std::conditional_t<unit == 1, std::uint8_t, std::uint16_t> at[size_of<T> / unit];
    } parts;
#pragma unroll
    for (int i = 0; i < size_of<T> / unit; ++i) {
      int const byte = col * size_of<T> + i * unit;
      std::uint32_t const word = words_at<4>(row)[byte >> 2].bits;
      auto const skew = static_cast<unsigned>(byte & 3);
      std::uint32_t part = 0;
      if (unit == 1 && how_ == extraction::by_product) {
        // __dp4a is volatile, so the compiler would not merge repeated reads of a pixel.
        asm("dp4a.u32.u32 %0, %1, %2, 0;" : "=r"(part) : "r"(word), "r"(1U << 8 * skew));
        __builtin_assume(part < 256);
      } else {
        part = __byte_perm(word, 0, unit == 1 ? 0x4440 + skew : 0x4410 + 0x11 * skew);
      }
      parts.at[i] = static_cast<std::remove_reference_t<decltype(parts.at[i])>>(part);
    }
    return detail::bit_cast<T>(parts);
  }
#endif

  position index_;
  T const* pixels_;
  position strides_;
  int phase_;
  int rows_down_ = 0;
  extraction how_;
  // For reads through the border. They are not a struct: with -rdc=true, nvcc would load its
  // default value from memory, and so keep the border's code in every read.
  bool has_border_ = false;
  shape_t<Rank> shape_;
  borders mode_;
  uninitialized_storage<T> outside_;

  largest_result* largest_ = nullptr;
};

// The pixels of a window that window_at has loaded, if they are few enough for registers. Those
// that are never read are not loaded either.
template <class T, int... Radii>
struct window_pixels {
  static constexpr index_t count = ((2 * index_t{Radii} + 1) * ...);
  static constexpr bool fit = count * round_up(size_of<T>, 4) <= tuning::max_window_bytes;

  uninitialized_storage<T> at[fit ? count : 1];

  FURROW_ACCESSOR void set(int i, T const& pixel) {
    at[i] = detail::bit_cast<uninitialized_storage<T>>(pixel);
  }

  template <class... Offsets>
  FURROW_ACCESSOR T operator()(Offsets... offsets) const {
    int flat = 0;
    ((flat = flat * (2 * Radii + 1) + Radii + static_cast<int>(offsets)), ...);
    return detail::bit_cast<T>(at[flat]);
  }
};

// fw::window and fw::window3, with a radius for each axis. It has a namespace of its own, so that
// argument-dependent lookup in a user's function does not find the rest of `detail`.
namespace windows {

template <class T, int... Radii>
class loaded_window;

template <class T, int... Radii>
class basic_window {
  static_assert(((Radii >= 0) && ...), "furrow: the radius of a window cannot be negative");
  static constexpr int dimensions = sizeof...(Radii);

 public:
  using value_type = T;

  FURROW_HOST_DEVICE explicit basic_window(neighbours<T, dimensions> const& around)
      : around_(around) {}

  /// The pixel at an offset from the centre: `w(drow, dcol)` is `drow` rows below and `dcol`
  /// columns to the right, and in a volume `w(dlayer, drow, dcol)` is `dlayer` layers behind that.
  template <number... Offsets>
    requires(sizeof...(Offsets) == sizeof...(Radii))
  FURROW_ACCESSOR T operator()(Offsets... offsets) const {
    check(offsets...);
    if constexpr (window_pixels<T, Radii...>::fit) {
#ifdef __CUDA_ARCH__
      // An offset into `own_` itself would keep all of a window in memory until the user's loops
      // are unrolled. nvcc would then optimise a stencil's kernel less well, though its windows own
      // nothing. With constant offsets, the copy costs nothing.
      if (owns_pixels_) return window_pixels<T, Radii...>{own_}(offsets...);
#else
      if (owns_pixels_) return own_(offsets...);
#endif
    }
    return around_[{offsets...}];
  }

  /// The centre's position in the sampler's whole image or volume.
  [[nodiscard]] FURROW_HOST_DEVICE position_t<dimensions> index() const { return around_.index(); }

 private:
  friend class loaded_window<T, Radii...>;

  FURROW_HOST_DEVICE basic_window(position_t<dimensions> index,
                                  window_pixels<T, Radii...> const& pixels)
      : around_(index, nullptr, {}), own_(pixels), owns_pixels_(true) {}

  template <class... Offsets>
  FURROW_ACCESSOR static void check(Offsets... offsets) {
    detail::check_bounds(
        ((detail::to_index(offsets) >= -Radii && detail::to_index(offsets) <= Radii) && ...),
        dimensions == 2
            ? "furrow::window: the offset (row %lld, col %lld) is beyond the radius (%lld, %lld)\n"
            : "furrow::window3: the offset (layer %lld, row %lld, col %lld) is beyond the radius "
              "(%lld, %lld, %lld)\n",
        detail::to_index(offsets)..., Radii...);
  }

  neighbours<T, dimensions> around_;
  // Set only by window_at. They are here, so that its result stays valid as a plain fw::window.
  window_pixels<T, Radii...> own_;
  bool owns_pixels_ = false;
};

// A window that is known to hold its pixels, and so reads them in place at any offset.
template <class T, int... Radii>
class loaded_window : public basic_window<T, Radii...> {
 public:
  FURROW_HOST_DEVICE loaded_window(position_t<sizeof...(Radii)> index,
                                   window_pixels<T, Radii...> const& pixels)
      : basic_window<T, Radii...>(index, pixels) {}

  template <number... Offsets>
    requires(sizeof...(Offsets) == sizeof...(Radii))
  FURROW_ACCESSOR T operator()(Offsets... offsets) const {
    this->check(offsets...);
    return this->own_(offsets...);
  }
};

}  // namespace windows
}  // namespace detail

/// The pixels up to RowR rows and ColR columns from one position. One that a stencil passes is
/// valid during that call, and one from window_at as long as its image is, or until its tile is
/// loaded again.
template <class T, int RowR, int ColR = RowR>
using window = detail::windows::basic_window<T, RowR, ColR>;

/// The voxels up to LayerR layers, RowR rows and ColR columns from one position.
template <class T, int LayerR, int RowR = LayerR, int ColR = RowR>
using window3 = detail::windows::basic_window<T, LayerR, RowR, ColR>;

/// The pixels at a pattern's taps from one position. Valid during the call that receives it.
template <class T>
class samples {
 public:
  using value_type = T;

  FURROW_HOST_DEVICE samples(detail::neighbours<T> const& around, detail::tap const* taps, int size)
      : around_(around), taps_(taps), size_(size) {}
  FURROW_HOST_DEVICE samples(detail::neighbours<T> const& around, int const* offsets, int size)
      : around_(around), offsets_(offsets), size_(size), by_offset_(true) {}

  [[nodiscard]] FURROW_ACCESSOR index_t size() const { return detail::known_size(size_); }

  /// The pixel at tap `index`.
  FURROW_ACCESSOR T operator[](detail::number auto index) const {
    index_t const k = detail::checked_index(
        index, size_, "furrow::samples: tap %lld is outside a pattern of size %lld\n");
    return by_offset_ ? around_.at_offset(offsets_[k]) : around_(taps_[k].row, taps_[k].col);
  }

  /// The centre's position in the sampler's whole image.
  [[nodiscard]] FURROW_HOST_DEVICE index2 index() const { return around_.index(); }

 private:
  detail::neighbours<T> around_;
  detail::tap const* taps_ = nullptr;
  int const* offsets_ = nullptr;  // in bytes, in a tile
  int size_;
  bool by_offset_ = false;
};

}  // namespace furrow
