// A list that a filter's kernel reads, such as its weights, and that the caller may free at once.
#pragma once

#include <algorithm>
#include <furrow/engine/scratch.hpp>
#include <furrow/runtime/enqueue.hpp>
#include <vector>

namespace furrow::detail::tuning {
// More bytes of arguments make a launch slower.
inline constexpr int free_argument_bytes = 4000;
}  // namespace furrow::detail::tuning

namespace furrow::detail::inline FURROW_MODE {

// A short list travels in the kernel's arguments, and a long one lies in scratch memory.
template <class Entry, int HeldBytes = tuning::free_argument_bytes>
struct launch_table {
  static constexpr index_t capacity = HeldBytes / size_of<Entry>;

  Entry const* stored = nullptr;
  alignas(vector_bytes) Entry held[capacity] = {};

  __device__ Entry operator[](index_t i) const { return stored != nullptr ? stored[i] : held[i]; }
};

// Copies a short list to memory.
template <class Entry>
struct table_part {
  launch_table<Entry> from;
  Entry* to;

  __device__ void operator()(index_t i) const { to[i] = from.held[i]; }
};

// Kernels carry a long list to `scratch`, since a graph would keep only the address of a copy's
// source.
template <class Call, class Entry, int HeldBytes>
void fill_table(Call const& call, gpu const& ex, launch_table<Entry, HeldBytes>& table,
                std::vector<Entry> const& entries, scratch_arena<gpu>& scratch) {
  auto const count = static_cast<index_t>(entries.size());
  if (count <= table.capacity) {
    std::ranges::copy(entries, table.held);
    return;
  }
  Entry* const stored = scratch.make<Entry>({1, count}).data;
  constexpr index_t most = launch_table<Entry>::capacity;
  for (index_t first = 0; first < count; first += most) {
    table_part<Entry> part{{}, stored + first};
    index_t const size = min(count - first, most);
    std::copy_n(entries.begin() + first, size, part.from.held);
    detail::enqueue_for_each(call, ex, size, part);
  }
  table.stored = stored;
}

}  // namespace furrow::detail::inline FURROW_MODE
