// A warp's share of a compaction's input: loading it, and testing its items.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <furrow/compact/detail/item_masks.cuh>
#include <furrow/compact/detail/verdicts.hpp>
#include <furrow/compact/detail/warp_shape.hpp>
#include <furrow/kernel/async_copy.cuh>
#include <furrow/kernel/fetch.cuh>
#include <utility>

namespace furrow::detail::inline FURROW_MODE {

// Lane i takes the warp's slots i, i + 32, ... An item's offset is slot * length + its place.
template <class Source, int ThreadBytes>
class warp_items : public warp_shape<staged_tuple<Source>, ThreadBytes> {
  using leaf_tuple = staged_tuple<Source>;
  using shape = warp_shape<leaf_tuple, ThreadBytes>;

 public:
  using shape::depth;
  using shape::length;
  using masks = item_masks<length, depth>;

  template <std::size_t I>
  static constexpr bool is_staged = shape::staged && item_t<I, leaf_tuple>::bytes != 0;

  // `index` counts warps, and `cols` is from.over.cols().
  __device__ warp_items(Source const& from, slot_layout const& layout, index_t cols, index_t index,
                        unsigned char* shared)
      : from_(from),
        layout_(layout),
        cols_(cols),
        first_(layout.locate(index * shape::slots)),
        shared_(shared) {
    index2 const start = position(first_);
    whole_ = start.row < from.over.rows() && start.col >= 0 && start.col + shape::items <= cols;
  }

  [[nodiscard]] __device__ unsigned char* shared() const { return shared_; }

  // Leaf I in shared memory, by item offset.
  template <std::size_t I>
  __device__ auto* staged_items() const {
    using type = typename item_t<I, leaf_tuple>::value_type;
    return reinterpret_cast<type*>(shared_ + shape::template offset<I>);
  }

  template <std::size_t I>
  __device__ auto staged_packet(int j) const {
    if constexpr (is_staged<I>) {
      packet<typename item_t<I, leaf_tuple>::value_type, length> loaded;
      loaded.load_aligned(staged_items<I>() + slot(j) * length);
      return loaded;
    } else {
      return slot_cursor<I>(j);
    }
  }

  // This lane's j-th slot.
  [[nodiscard]] __device__ static int slot(int j) { return j * warp_size + lane_id(); }

  // The row and column of the item at `offset`.
  [[nodiscard]] __device__ index2 item_position(int offset) const {
    auto const unsigned_offset = static_cast<unsigned>(offset);
    index2 const start = slot_position(static_cast<int>(unsigned_offset / length));
    return {start.row, start.col + unsigned_offset % length};
  }

  // Leaf I from a position on, from the source itself.
  template <std::size_t I>
  __device__ auto cursor_at(index2 at) const {
    if constexpr (is_staging<Source>) {
      return detail::member_cursor<I>(from_.project.each, leaves_at(at));
    } else {
      return detail::cursor(detail::item<I>(from_.leaves), at.row, at.col);
    }
  }

  // The place in the whole input, row by row, of the item at `offset`.
  [[nodiscard]] __device__ index_t item_index(int offset) const {
    index2 const at = item_position(offset);
    return at.row * cols_ + at.col;
  }

  // How many items come before the warp's.
  [[nodiscard]] __device__ index_t items_before() const {
    index2 const start = position(first_);
    return start.row * cols_ + clamped(start.col, 0, cols_);
  }

  // Brings the items to shared memory if they are staged. Returns which places hold an item.
  [[nodiscard]] __device__ masks load() const { return load(typename leaf_tuple::indices{}); }

  // Projects the first Keys leaves once for each item that is `present`, and for nothing else.
  template <std::size_t Keys>
  [[nodiscard]] __device__ masks test(masks const& present) const {
    return test_items(detail::test_of(from_), present, std::make_index_sequence<Keys>{});
  }

 private:
  static constexpr unsigned full = masks::full;

  [[nodiscard]] __device__ index2 position(index2 located) const {
    return {located.row, located.col * length - shape::row_skew(from_.leaves, located.row)};
  }

  [[nodiscard]] __device__ index2 slot_position(int which) const {
    return position(layout_.advance(first_, which));
  }

  [[nodiscard]] __device__ auto leaves_at(index2 at) const {
    return detail::cursors(from_.leaves, at.row, at.col);
  }

  // The first item of leaf I in this lane's j-th slot, wherever it lies.
  template <std::size_t I>
  __device__ auto slot_cursor(int j) const {
    if constexpr (is_staged<I>) {
      return staged_items<I>() + slot(j) * length;
    } else {
      return cursor_at<I>(slot_position(slot(j)));
    }
  }

  template <std::size_t... I>
  [[nodiscard]] __device__ masks load([[maybe_unused]] std::index_sequence<I...> leaves) const {
    masks present = masks::all();
    if constexpr (is_staging<Source> && shape::staged) {
      compute_slots(present, leaves);
      __syncwarp();
    } else if constexpr (shape::staged) {
      index2 const start = position(first_);
      if (whole_ && (is_aligned(cursor_at<I>(start)) && ...)) {
        (copy_run(staged_items<I>(), cursor_at<I>(start)), ...);
      } else {
        copy_slots<I...>(present);
      }
      await_async_copies();
      __syncwarp();
    } else if (!whole_) {
#pragma unroll 1
      for (int j = 0; j < depth; ++j) present.flip(j, full ^ occupied(slot_position(slot(j))));
    }
    return present;
  }

  // Lazy items are computed on their way to shared memory.
  template <std::size_t... I>
  __device__ __forceinline__ void compute_slots(masks& present,
                                                std::index_sequence<I...> /*members*/) const {
    constexpr int batch =
        clamped(tuning::staging_bytes_in_flight / greater(Source::bytes_read * length, 1), 1, depth);
    index2 const start = position(first_);
#pragma unroll 1
    for (int first = 0; first < depth; first += batch) {
      decltype(detail::fetch_all<length>(leaves_at(start), 0)) fetched[batch];
      bool is_full[batch];
#pragma unroll
      for (int b = 0; b < batch; ++b) {
        int const which = slot(first + b);
        index2 const at = whole_ ? index2{start.row, start.col + which * length} : slot_position(which);
        is_full[b] = (depth % batch == 0 || first + b < depth) && (whole_ || occupied(at) == full);
        if (is_full[b]) fetched[b] = detail::fetch_all<length>(leaves_at(at), 0);
      }
#pragma unroll
      for (int b = 0; b < batch; ++b) {
        if (is_full[b]) (compute_packet<I>(first + b, fetched[b]), ...);
      }
    }
    if (whole_) return;

    // The slots at the ends of rows.
#pragma unroll 1
    for (int j = 0; j < depth; ++j) {
      index2 const at = slot_position(slot(j));
      unsigned places = occupied(at);
      if (places == full) continue;
      present.flip(j, full ^ places);
      (compute_places<I>(j, at, places), ...);
    }
  }

  template <std::size_t I, class Fetched>
  __device__ __forceinline__ void compute_packet([[maybe_unused]] int j, [[maybe_unused]] Fetched const& fetched) const {
    if constexpr (is_staged<I>) {
      auto const from = detail::member_cursor<I>(from_.project.each, fetched);
      packet<typename item_t<I, leaf_tuple>::value_type, length> values;
#pragma unroll
      for (int i = 0; i < length; ++i) values.set(i, from[i]);
      values.store_aligned(slot_cursor<I>(j));
    }
  }

  template <std::size_t I>
  __device__ __forceinline__ void compute_places([[maybe_unused]] int j, [[maybe_unused]] index2 at, [[maybe_unused]] unsigned places) const {
    if constexpr (is_staged<I>) {
#pragma unroll 1
      for (; places != 0; places &= places - 1) {
        int const i = __ffs(static_cast<int>(places)) - 1;
        detail::put(slot_cursor<I>(j) + i, cursor_at<I>(at)[i]);
      }
    }
  }

  [[nodiscard]] __device__ unsigned occupied(index2 at) const {
    return at.row < from_.over.rows() ? occupied_places(at.col, cols_, length) : 0;
  }

  // An index among planes needs no copying.
  template <int Step>
  __device__ static bool is_aligned(index_run<Step> /*from*/) { return true; }
  template <int Step>
  __device__ static void copy_run(index_t* /*to*/, index_run<Step> /*from*/) {}
  template <int Step>
  __device__ static void copy_places(index_t* /*to*/, index_run<Step> /*from*/, unsigned /*places*/) {}
  template <int Step>
  __device__ static void copy_packet(index_t* /*to*/, index_run<Step> /*from*/) {}

  __device__ static bool is_aligned(void const* from) { return misalignment(from, vector_bytes) == 0; }

  template <class T>
  __device__ static void copy_packet(T* to, T const* from) {
    detail::async_copy_packet<length, true>(to, from);
  }

  // The common case: the items are one aligned run.
  template <class T>
  __device__ static void copy_run(T* to, T const* from) {
    constexpr int vectors = shape::items * size_of<T> / vector_bytes;
    auto* const shared = reinterpret_cast<uint4*>(to) + lane_id();
    auto const* const global = reinterpret_cast<uint4 const*>(from) + lane_id();
#pragma unroll
    for (int first = 0; first < vectors; first += warp_size) {
      if (first + warp_size <= vectors || first + lane_id() < vectors) {
        async_copy_word<vector_bytes, true>(shared + first, global + first);
      }
    }
  }

  // Any other: each slot on its own. A loop, since the copies overlap without unrolling.
  template <std::size_t... I>
  __device__ void copy_slots(masks& present) const {
#pragma unroll 1
    for (int j = 0; j < depth; ++j) {
      index2 const at = slot_position(slot(j));
      unsigned const places = occupied(at);
      int const offset = slot(j) * length;
      if (places == full) {
        (copy_packet(staged_items<I>() + offset, cursor_at<I>(at)),
         ...);
      } else {
        (copy_places(staged_items<I>() + offset, cursor_at<I>(at), places), ...);
        present.flip(j, full ^ places);
      }
    }
  }

  template <class T>
  __device__ static void copy_places(T* to, T const* from, unsigned places) {
    if (places == 0) return;
#pragma unroll
    for (int i = 0; i < length; ++i) {
      if ((places >> i & 1U) != 0) detail::async_copy_element(to + i, from + i);
    }
  }

  template <class Test, std::size_t... K>
  [[nodiscard]] __device__ masks test_items(Test const& passes, masks const& present,
                                            std::index_sequence<K...> /*keys*/) const {
    auto const keys = [&](int j) { return detail::tuple_of(slot_cursor<K>(j)...); };

    masks kept;
#pragma unroll
    for (int j = 0; j < depth; ++j) {
      if (present[j] != full) continue;
      kept.flip(j, test_packet(passes, detail::tuple_of(staged_packet<K>(j)...)));
    }
    if (whole_) return kept;

    // The slots at the ends of rows.
#pragma unroll 1
    for (int j = 0; j < depth; ++j) {
      unsigned const places = present[j];
      if (places != full && places != 0) kept.flip(j, test_places(passes, keys(j), places));
    }
    return kept;
  }

  template <class Test, class Keys>
  __device__ static unsigned test_packet(Test const& passes, Keys const& keys) {
    unsigned kept = 0;
#pragma unroll
    for (int i = 0; i < length; ++i) {
      detail::add_bit_if(detail::invoke_at<as_verdict>(passes, keys, i), kept, i);
    }
    return kept;
  }

  template <class Test, class Keys>
  __device__ static unsigned test_places(Test const& passes, Keys const& keys, unsigned places) {
    unsigned kept = 0;
#pragma unroll 1
    for (; places != 0; places &= places - 1) {
      int const i = __ffs(static_cast<int>(places)) - 1;
      if (detail::invoke_at<as_verdict>(passes, keys, i)) kept |= 1U << i;
    }
    return kept;
  }

  Source const& from_;
  slot_layout const& layout_;
  index_t cols_;
  index2 first_;  // the row of the first slot, and its place in that row
  unsigned char* shared_;
  bool whole_;  // every place holds an item, and all of one row
};

}  // namespace furrow::detail::inline FURROW_MODE
