// appending: pushes that a block or a warp gathers, so that they share one atomic addition.
//
// Atomics on one address complete at about one per nanosecond, which bounds a bare push. Here each
// thread holds its own items in registers, and so a push needs no synchronization in any branch.
#pragma once

#include <furrow/block/group.cuh>
#include <furrow/core/appender.hpp>

namespace furrow {
namespace detail {
namespace tuning {
// The registers in which a thread holds its items. More would lower the kernel's occupancy.
inline constexpr int queue_registers = 12;
}  // namespace tuning

inline namespace FURROW_MODE {

// What the function of `appending` gets.
template <class T>
class thread_queue {
  static constexpr int capacity = max(tuning::queue_registers / words_of<T>::count, 1);

 public:
  __device__ explicit thread_queue(open_list<T, device> const& list) : list_(list) {}
  __device__ thread_queue(thread_queue const& /*other*/) {
    static_assert(sizeof(T) == 0,
                  "furrow::appending: a copy of the queue would lose its items; take it as auto&, "
                  "and capture it by reference");
  }
  thread_queue& operator=(thread_queue const&) = delete;

  __device__ __forceinline__ void push(T const& item) { hold(item); }

  template <class Number>
    requires is_number<Number> && is_number<T>
  __device__ __forceinline__ void push(Number const& item) {
    hold(detail::convert_if_number<T>(item));
  }

  // Writes the items of the whole group.
  template <class Group>
  __device__ __forceinline__ void flush() {
    using threads = threads_of<Group>;
    threads::sync();
    auto const warps = detail::count_warps<Group>(sum_of_lanes(all_lanes, count_));
    if (warps.total == 0) return;
    index_t first = threads::rank() == 0 ? list_.reserve(warps.total) : 0;
    first = detail::from_first_thread<Group>(first);
    write(all_lanes, first + warps.before);
    threads::sync();
  }

 private:
  // The items move up by one, since registers cannot be indexed at run time.
  __device__ __forceinline__ void hold(T const& item) {
    make_room();
#pragma unroll
    for (int k = capacity - 1; k > 0; --k) held_[k] = held_[k - 1];
    held_[0] = words_of<T>(item);
    ++count_;
  }

  // If one of the lanes that are here is full, they all write their items, with one atomic.
  __device__ __forceinline__ void make_room() {
    unsigned lanes = __activemask();
    if (!__any_sync(lanes, count_ == capacity)) return;
    lanes = __match_any_sync(lanes, address_of(list_.total));  // some may push to another list
    int const leader = __ffs(static_cast<int>(lanes)) - 1;
    int const total = sum_of_lanes(lanes, count_);
    index_t const first = threads_of<warp>::lane() == leader ? list_.reserve(total) : 0;
    write(lanes, __shfl_sync(lanes, first, leader));
  }

  // Writes one item of every lane, then another, and so on, so that the stores coalesce.
  __device__ __forceinline__ void write(unsigned lanes, index_t place) {
#pragma unroll 1
    while (unsigned const holders = __ballot_sync(lanes, count_ != 0)) {
      if (count_ != 0) {
        list_.put(place + lanes_before(holders, threads_of<warp>::lane()), held_[0].value());
        --count_;
      }
#pragma unroll
      for (int k = 1; k < capacity; ++k) held_[k - 1] = held_[k];
      place += __popc(holders);
    }
  }

  open_list<T, device> list_;
  words_of<T> held_[capacity];
  int count_ = 0;
};

}  // namespace FURROW_MODE
}  // namespace detail

inline namespace FURROW_MODE {

/// Calls f(queue) in every thread of the group. Any of them may call queue.push(x), in any branch
/// and any number of times. When this returns, all those items have been added to `next`.
///
/// A block uses 136 bytes of shared memory, and a warp none. `f` may make the group's other calls.
template <detail::thread_group Group, class T, class F>
__device__ __forceinline__ void appending(Group /*group*/, appender<T> const& next, F&& f) {
  detail::thread_queue<T> queue(detail::list_of(next));
  detail::threads_of<Group>::sync();
  f(queue);
  queue.template flush<Group>();
}

}  // namespace FURROW_MODE
}  // namespace furrow
