// A warp's share of a compaction's input: loading it, and testing its items.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <furrow/compact/detail/run_starts.cuh>
#include <furrow/compact/detail/stage_items.cuh>
#include <type_traits>
#include <utility>

namespace furrow::detail::inline FURROW_MODE {

template <class Source, int ThreadBytes>
class warp_items : public warp_slots<Source, ThreadBytes> {
  using slots_type = warp_slots<Source, ThreadBytes>;

  template <bool Staged, std::size_t First, class Leaves>
  struct selected;
  template <bool Staged, std::size_t First, std::size_t... I>
  struct selected<Staged, First, std::index_sequence<I...>>
      : joined_sequence<std::conditional_t<slots_type::template is_staged<First + I> == Staged,
                                           std::index_sequence<I>, std::index_sequence<>>...> {
    static constexpr bool computes =
        ((slots_type::template is_staged<I> && is_computed<Source, I>) || ...);
  };
  using all_staged = selected<true, 0, typename staged_tuple<Source>::indices>;

 public:
  using slots_type::depth;
  using slots_type::length;
  using slots_type::slots_type;
  using typename slots_type::masks;

  // Those of the leaves First + I... that are staged, or that are not, as their I.
  template <bool Staged, std::size_t First, class Leaves>
  using select = typename selected<Staged, First, Leaves>::type;

  // That share an SM, as far as loading bounds them.
  static constexpr int most_blocks =
      all_staged::computes ? tuning::staging_blocks : tuning::one_side_blocks;

  // Brings the items to shared memory if they are staged. Returns which places hold an item.
  [[nodiscard]] __device__ masks load() const {
    masks present = masks::all();
    if constexpr (all_staged::computes) {
      present = detail::compute_items(*this, typename all_staged::type{});
    } else if constexpr (slots_type::staged) {
      present = detail::copy_items(*this, typename all_staged::type{});
    } else if (!this->is_whole()) {
#pragma unroll 1
      for (int j = 0; j < depth; ++j) {
        present.flip(j, full ^ this->occupied(this->slot_position(this->slot(j))));
      }
    }
    if constexpr (slots_type::staged) __syncwarp();
    return present;
  }

  // Projects the first Keys leaves once for each item that is `present`, and for nothing else.
  template <std::size_t Keys>
  [[nodiscard]] __device__ masks test(masks const& present) const {
    if constexpr (finds_runs<Source>) {
      return detail::run_starts(*this, present, std::make_index_sequence<Keys>{});
    } else {
      return test_items(detail::test_of(this->from()), present, std::make_index_sequence<Keys>{});
    }
  }

 private:
  static constexpr unsigned full = masks::full;

  template <class Test, std::size_t... K>
  [[nodiscard]] __device__ masks test_items(Test const& passes, masks const& present,
                                            std::index_sequence<K...> /*keys*/) const {
    auto const keys = [&](int j) { return detail::tuple_of(this->template slot_cursor<K>(j)...); };

    masks kept;
#pragma unroll
    for (int j = 0; j < depth; ++j) {
      if (present[j] != full) continue;
      kept.flip(j, test_packet(passes, detail::tuple_of(this->template staged_packet<K>(j)...)));
    }
    if (this->is_whole()) return kept;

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
    detail::for_each_bit(places, [&](int i) {
      if (detail::invoke_at<as_verdict>(passes, keys, i)) kept |= 1U << i;
    });
    return kept;
  }
};

}  // namespace furrow::detail::inline FURROW_MODE
