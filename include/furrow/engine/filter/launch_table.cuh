// A table that a kernel reads, such as its weights. The host may free it right after the launch.
#pragma once

#include <cstring>
#include <furrow/engine/scratch.hpp>
#include <vector>

namespace furrow::detail::tuning {
// Kernel arguments beyond about this size make a launch slower.
inline constexpr int free_argument_bytes = 4000;
}  // namespace furrow::detail::tuning

namespace furrow::detail::inline FURROW_MODE {

// A short table is `held` in the kernel's arguments, and a long one `stored` in scratch memory.
template <class Entry, int HeldBytes = tuning::free_argument_bytes>
struct launch_table {
  static constexpr index_t capacity = HeldBytes / size_of<Entry>;

  Entry const* stored = nullptr;
  alignas(vector_bytes) Entry held[capacity] = {};

  __device__ Entry operator[](index_t i) const { return stored != nullptr ? stored[i] : held[i]; }
};

// Copies a piece of a long table from a kernel's arguments to memory.
template <class Entry>
struct table_part {
  launch_table<Entry> from;
  Entry* to;

  __device__ void operator()(index_t i) const { to[i] = from.held[i]; }
};

// A long table is uploaded through kernel arguments and not by cudaMemcpyAsync, because a captured
// graph would keep only the address of the host's copy.
template <class Call, class Entry, int HeldBytes>
void fill_table(Call const& call, gpu const& ex, launch_table<Entry, HeldBytes>& table,
                std::vector<Entry> const& entries, scratch_arena<gpu>& scratch) {
  auto const count = static_cast<index_t>(entries.size());
  auto const copy = [&](Entry* to, index_t first, index_t size) {
    std::memcpy(to, entries.data() + first, static_cast<std::size_t>(size) * sizeof(Entry));
  };
  if (count <= table.capacity) return copy(table.held, 0, count);
  Entry* const stored = scratch.make<Entry>({1, count}).data;
  constexpr index_t most = launch_table<Entry>::capacity;
  for (index_t first = 0; first < count; first += most) {
    table_part<Entry> part{{}, stored + first};
    index_t const size = min(count - first, most);
    copy(part.from.held, first, size);
    detail::enqueue_for_each(call, ex, size, part);
  }
  table.stored = stored;
}

}  // namespace furrow::detail::inline FURROW_MODE
