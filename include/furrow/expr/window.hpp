// The pixels around one position, wherever a kernel keeps them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <furrow/core/channels.hpp>
#include <furrow/core/element.hpp>
#include <furrow/core/numbers.hpp>
#include <furrow/expr/bordered.hpp>
#include <furrow/expr/pattern.hpp>

namespace furrow::detail {

// How a small pixel comes out of its word. A permute runs on the integer unit, and is free before
// a conversion to float. A dot product runs on the multiplier, which leaves the integer unit to
// comparisons and sums; but the time to compile it grows with the square of the pixels read.
enum class picking : std::uint8_t { none, by_permute, by_product };

// Each kernel makes only one kind, so inlining leaves no branch between them.
template <class T>
class neighbours {
 public:
  // Around first[phase], in rows `pitch` bytes apart that hold every pixel within reach.
  FURROW_HOST_DEVICE static neighbours in_rows(index2 index, T const* first, index_t pitch,
                                               int phase = 0) {
    return {index, first, pitch, phase, picking::none};
  }

  // The same, where `first` and the pitch are multiples of 4 bytes. Small
  // pixels are then picked out of whole words, each of which the compiler loads once for all the
  // positions of a thread.
  FURROW_HOST_DEVICE static neighbours in_words(index2 index, T const* first, index_t pitch,
                                                int phase, picking how) {
    return {index, first, pitch, phase, how};
  }

  // Around `centre`, in such rows of pixels that lie `stride` bytes apart.
  FURROW_HOST_DEVICE static neighbours in_slots(index2 index, T const* centre, index_t pitch,
                                                int stride) {
    return {index, centre, pitch, 0, picking::none, stride};
  }

  // Through the image's border, at any distance.
  FURROW_HOST_DEVICE static neighbours in_image(index2 index, bordered_plane<T> const& image) {
    neighbours around = in_rows(index, image.leaf().data, image.leaf().pitch);
    around.edges_ = {&image.pixels.over.bound, &image.mode, &image.outside};
    return around;
  }

  // Member I of pixels that are tuples.
  template <std::size_t I>
  [[nodiscard]] FURROW_HOST_DEVICE auto member() const {
    return part<item_t<I, T>>([](T const* pixel) { return &detail::item<I>(*pixel); });
  }

  // One channel of each pixel.
  [[nodiscard]] FURROW_HOST_DEVICE auto channel(int which) const {
    return part<channel_t<T>>(
        [which](T const* pixel) { return reinterpret_cast<channel_t<T> const*>(pixel) + which; });
  }

  // The same pixels, for a kernel that checks the results of a whole patch at once.
  [[nodiscard]] FURROW_HOST_DEVICE neighbours noting_in(largest_result& largest) const {
    neighbours around = *this;
    around.largest_ = &largest;
    return around;
  }

  // saturate_checked, for a function's result at the centre.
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

  // The centre's position in the image.
  [[nodiscard]] FURROW_HOST_DEVICE index2 index() const { return index_; }

  // The centre's column in its thread's patch, and otherwise 0.
  [[nodiscard]] FURROW_HOST_DEVICE int phase() const { return phase_; }

  FURROW_ACCESSOR T operator()(index_t drow, index_t dcol) const {
    if (edges_.shape != nullptr) {
      index2 const at =
          map_position({index_.row + drow, index_.col + dcol}, *edges_.shape, *edges_.mode);
      if (!is_pixel(at)) return *edges_.outside;
      return detail::read(*detail::advance_bytes(pixels_, at.row * pitch_ + at.col * stride_));
    }
    T const* const row = detail::advance_bytes(pixels_, drow * pitch_);
#ifdef __CUDA_ARCH__
    if constexpr (align_of<T> < 4) {
      if (how_ != picking::none) return pick(row, phase_ + static_cast<int>(dcol));
    }
#endif
    if (stride_ != size_of<T>)
      return detail::read(*detail::advance_bytes(row, (phase_ + dcol) * stride_));
    return detail::read(row[phase_ + dcol]);
  }

  // The pixel that lies `bytes` from the centre. Only for in_rows.
  [[nodiscard]] FURROW_HOST_DEVICE T at_offset(int bytes) const {
    return detail::read(*detail::advance_bytes(pixels_, bytes));
  }

 private:
  template <class>
  friend class neighbours;

  // All null, unless the pixels are those of a whole image. Not an argument of the constructor:
  // with -rdc=true, nvcc loads a constant `{}` from memory, and so keeps the border in every read.
  struct image_edges {
    shape2 const* shape = nullptr;
    borders const* mode = nullptr;
    T const* outside = nullptr;
  };

  FURROW_HOST_DEVICE neighbours(index2 index, T const* pixels, index_t pitch, int phase,
                                picking how, int stride = size_of<T>)
      : index_(index), pixels_(pixels), pitch_(pitch), phase_(phase), stride_(stride), how_(how) {}

  // of(a pixel's address) is that of its Part.
  template <class Part, class Of>
  FURROW_HOST_DEVICE neighbours<Part> part(Of of) const {
    neighbours<Part> around{index_, of(pixels_), pitch_, phase_, picking::none, stride_};
    around.edges_ = {edges_.shape, edges_.mode, edges_.shape ? of(edges_.outside) : nullptr};
    return around;
  }

#ifdef __CUDACC__
  __device__ __forceinline__ T pick(T const* row, int col) const {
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
      if (unit == 1 && how_ == picking::by_product) {
        // Not __dp4a, which is volatile: repeats of it would all reach the assembler.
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

  index2 index_;
  T const* pixels_;
  index_t pitch_;
  int phase_;
  int stride_;  // from one pixel to the next
  picking how_;
  image_edges edges_;
  largest_result* largest_ = nullptr;
};

// The voxels around one position, wherever a kernel keeps them.

// Each use makes only one kind, so inlining leaves no branch between them.
template <class T>
class volume_neighbours {
 public:
  // Around `centre`, where every voxel within reach lies so many bytes from the next along each
  // axis.
  FURROW_HOST_DEVICE volume_neighbours(index3 index, T const* centre, index3 strides)
      : index_(index), voxels_(centre), strides_(strides) {}

  // Through the border of a volume that starts at `first`, at any distance.
  FURROW_HOST_DEVICE volume_neighbours(index3 index, T const* first, index3 strides, shape3 shape,
                                       borders mode, T const& outside)
      : index_(index),
        voxels_(first),
        strides_(strides),
        shape_(shape),
        mode_(mode),
        outside_(&outside),
        has_border_(true) {}

  [[nodiscard]] FURROW_HOST_DEVICE index3 index() const { return index_; }

  FURROW_ACCESSOR T operator[](index3 offset) const {
    if (!has_border_) return detail::read(voxel(offset));
    index3 const at = map_position(
        {index_.layer + offset.layer, index_.row + offset.row, index_.col + offset.col}, shape_,
        mode_);
    if (!is_pixel(at)) return *outside_;
    return detail::read(voxel(at));
  }

 private:
  [[nodiscard]] FURROW_ACCESSOR T const& voxel(index3 at) const {
    return *detail::advance_bytes(
        voxels_, at.layer * strides_.layer + at.row * strides_.row + at.col * strides_.col);
  }

  index3 index_;
  T const* voxels_;
  index3 strides_;
  shape3 shape_;
  borders mode_;
  T const* outside_ = nullptr;
  bool has_border_ = false;
};

}  // namespace furrow::detail

// What a stencil's function sees: a window of an image or a volume, or the samples of a pattern.

namespace furrow {

/// The pixels up to RowR rows and ColR columns from one position. Valid during the call that
/// receives it.
template <class T, int RowR, int ColR = RowR>
class window {
  static_assert(RowR >= 0 && ColR >= 0, "furrow: the radius of a window cannot be negative");

 public:
  using value_type = T;

  FURROW_HOST_DEVICE explicit window(detail::neighbours<T> const& around) : around_(around) {}

  /// The pixel `drow` rows below and `dcol` columns to the right of the centre.
  FURROW_ACCESSOR T operator()(detail::number auto drow, detail::number auto dcol) const {
    index2 const offset{drow, dcol};
    detail::check_bounds(
        offset.row >= -RowR && offset.row <= RowR && offset.col >= -ColR && offset.col <= ColR,
        "furrow::window: the offset (row %lld, col %lld) is beyond the radius (%lld, %lld)\n",
        offset.row, offset.col, RowR, ColR);
    return around_(offset.row, offset.col);
  }

  /// The centre's position in the sampler's whole image.
  [[nodiscard]] FURROW_HOST_DEVICE index2 index() const { return around_.index(); }

 private:
  detail::neighbours<T> around_;
};

/// The voxels up to LayerR layers, RowR rows and ColR columns from one position. Valid during the
/// call that receives it.
template <class T, int LayerR, int RowR = LayerR, int ColR = RowR>
class window3 {
  static_assert(LayerR >= 0 && RowR >= 0 && ColR >= 0,
                "furrow: the radius of a window cannot be negative");

 public:
  using value_type = T;

  FURROW_HOST_DEVICE explicit window3(detail::volume_neighbours<T> const& around)
      : around_(around) {}

  /// The voxel `dlayer` layers behind, `drow` rows below and `dcol` columns to the right of the
  /// centre.
  FURROW_ACCESSOR T operator()(detail::number auto dlayer, detail::number auto drow,
                               detail::number auto dcol) const {
    index3 const offset{dlayer, drow, dcol};
    detail::check_bounds(offset.layer >= -LayerR && offset.layer <= LayerR && offset.row >= -RowR &&
                             offset.row <= RowR && offset.col >= -ColR && offset.col <= ColR,
                         "furrow::window3: the offset (layer %lld, row %lld, col %lld) is beyond "
                         "the radius (%lld, %lld, %lld)\n",
                         offset.layer, offset.row, offset.col, LayerR, RowR, ColR);
    return around_[offset];
  }

  /// The centre's position in the sampler's whole volume.
  [[nodiscard]] FURROW_HOST_DEVICE index3 index() const { return around_.index(); }

 private:
  detail::volume_neighbours<T> around_;
};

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
