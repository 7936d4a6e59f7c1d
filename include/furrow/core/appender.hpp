// fw::appender: a list that any thread can add to. expr/appender.hpp has the host's side.
#pragma once

#include <furrow/core/convert.hpp>
#include <furrow/core/overlap.hpp>
#include <furrow/core/zip.hpp>

#ifdef __CUDACC__
// Never defined, like the function in checks.hpp.
extern "C" __device__ void furrow_error_a_kernel_can_make_an_appender_only_of_plain_views();
#endif

namespace furrow {

template <class T, class Space = device>
class appender;

namespace detail {

// A list, and the number of items that have been added to it, which may exceed its size.
template <class T, class Space>
struct open_list {
  marked_owners<2> arrays;
  view1d<T, Space> items;
  index_t* total;

  // Returns the first of `count` places that no other thread gets. ptxas merges a warp's additions
  // to one total into a single atomic.
  [[nodiscard]] FURROW_ACCESSOR index_t reserve(int count) const {
    detail::touch<Space>();
#ifdef __CUDA_ARCH__
    using word = unsigned long long;
    return static_cast<index_t>(
        atomicAdd(reinterpret_cast<word*>(total), static_cast<word>(count)));
#else
    return __atomic_fetch_add(total, count, __ATOMIC_RELAXED);
#endif
  }

  FURROW_ACCESSOR void put(index_t place, T const& item) const {
    if (within(place, items.size())) detail::put(items.data() + place, item);
  }
};

// expr/appender.hpp defines it.
template <class T, class Space, class Items, class Total>
FURROW_HOST open_list<T, Space> make_open_list(Items&& items, Total&& total);

#ifdef __CUDACC__
template <class T, class Space, class Items, class Total>
__device__ __forceinline__ open_list<T, Space> make_open_list_in_kernel(Items const& items,
                                                                        Total const& total) {
  if constexpr (plain_views<Items, Total>) {
    static_assert(std::is_same_v<Items, view1d<T, Space>> && !std::is_const_v<T> &&
                      std::is_same_v<Total, view1d<index_t, Space>>,
                  "furrow::appender: 'items' must be a 1D view that is not const, and 'total' one "
                  "of a fw::index_t in the same space");
    if (total.size() != 1) {
      detail::stop("furrow::appender: 'total' has %lld elements, but must have exactly one\n",
                   total.size());
    }
    if (overlap(detail::bytes_of_list(items.data(), items.size()),
                detail::bytes_of_list(total.data(), 1))) {
      detail::stop("furrow::appender: 'total' overlaps 'items'; give it memory of its own\n");
    }
    return {{}, items, total.data()};
  } else {
    furrow_error_a_kernel_can_make_an_appender_only_of_plain_views();
    __builtin_unreachable();
  }
}
#endif

template <class T, class Space>
FURROW_HOST_DEVICE open_list<T, Space> const& list_of(appender<T, Space> const& next) {
  return next.list_;
}

}  // namespace detail

/// Adds items to a list from any number of threads, in no particular order. It owns nothing, and is
/// passed by value, also to kernels.
///
/// It counts on from total[0], so set that to 0 to start a list. An item that does not fit is
/// counted but not written, which fw::counted(items, total) then detects.
template <class T, class Space>
class appender {
 public:
  using value_type = T;
  using space = Space;

  /// `items` is a 1D view, array or container, and `total` one of a single fw::index_t. Throws
  /// invalid_argument if it has more, or if the two overlap. A kernel can make an appender of
  /// views.
  template <class Items, class Total>
  FURROW_ACCESSOR appender(Items&& items, Total&& total)
#ifdef __CUDA_ARCH__
      : list_(detail::make_open_list_in_kernel<T, Space>(items, total)) {
#else
      : list_(detail::make_open_list<T, Space>(std::forward<Items>(items),
                                               std::forward<Total>(total))) {
#endif
    static_assert(sizeof(appender) >= detail::least_marked_bytes);
  }

  /// Adds one item, with an atomic addition to the total. Any thread may call it, in any branch.
  FURROW_ACCESSOR void push(T const& item) const { list_.put(list_.reserve(1), item); }

  /// A number of another type converts as a function's result does.
  template <class Number>
    requires detail::is_number<Number> && detail::is_number<T>
  FURROW_ACCESSOR void push(Number const& item) const {
    list_.put(list_.reserve(1), detail::convert_if_number<T>(item));
  }

 private:
  friend FURROW_HOST_DEVICE detail::open_list<T, Space> const& detail::list_of<>(
      appender const& next);

  detail::open_list<T, Space> list_;
};

template <class T, class Space, class Total>
appender(view1d<T, Space> const&, Total&&) -> appender<T, Space>;

}  // namespace furrow
