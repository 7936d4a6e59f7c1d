// A list that a filter's kernel reads, such as its weights, and that the caller may free at once.
#pragma once

#include <algorithm>
#include <furrow/kernel/enqueue.cuh>
#include <furrow/kernel/scratch_planes.hpp>
#include <vector>

namespace furrow::detail::inline FURROW_MODE {

// A short list travels in the kernel's arguments, and a long one lies in scratch memory.
template <class Entry>
struct launch_table {
  static constexpr index_t capacity = tuning::max_held_table_bytes / size_of<Entry>;

  Entry const* stored = nullptr;
  alignas(vector_bytes) Entry held[capacity] = {};

  __device__ Entry operator[](index_t i) const { return stored != nullptr ? stored[i] : held[i]; }
};

// Copies a short list to memory.
template <class Entry>
struct table_part {
  static constexpr int blocks = 0;

  launch_table<Entry> from;
  Entry* to;
  int count;

  __device__ void run(tile_grid const& /*grid*/) const {
    for (int i = thread_id(); i < count; i += block_size) to[i] = from.held[i];
  }
};

// Kernels carry a long list to `scratch`, since a graph would keep only the address of a copy's
// source.
template <class Call, class Entry>
launch_table<Entry> table_of(Call const& call, gpu const& ex, std::vector<Entry> const& entries,
                             scratch_planes<gpu>& scratch) {
  using table = launch_table<Entry>;
  auto const count = static_cast<index_t>(entries.size());
  table made;
  if (count <= table::capacity) {
    std::ranges::copy(entries, made.held);
    return made;
  }
  Entry* const stored = scratch.make<Entry>({1, count}).data;
  for (index_t first = 0; first < count; first += table::capacity) {
    auto const some = static_cast<int>(lesser(count - first, table::capacity));
    table_part<Entry> part{{}, stored + first, some};
    std::copy_n(entries.begin() + first, some, part.from.held);
    detail::enqueue(call, ex, part, {1, 1});
  }
  made.stored = stored;
  return made;
}

}  // namespace furrow::detail::inline FURROW_MODE
