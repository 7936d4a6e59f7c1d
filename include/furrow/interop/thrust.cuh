// Thrust's pointers as views, and views as iterators for Thrust and CUB. Nothing is copied.
//
// Thrust's vectors need no adaptor: every function takes them as they are.
#pragma once

#include <thrust/device_ptr.h>
#include <thrust/device_reference.h>
#include <thrust/execution_policy.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/iterator_adaptor.h>
#include <thrust/iterator/zip_iterator.h>
#include <thrust/system/cuda/execution_policy.h>

#include <furrow/expr/source_of.hpp>
#include <type_traits>
#include <utility>

namespace furrow {
namespace detail {

// Thrust's pointer and reference types tell it where the memory is.
template <class T, class Space>
struct thrust_types {
  using pointer = T*;
  using reference = T&;
  using system = thrust::host_system_tag;
};

template <class T>
struct thrust_types<T, device> {
  using pointer = thrust::device_ptr<T>;
  using reference = thrust::device_reference<T>;
  using system = thrust::device_system_tag;
};

template <class Derived, class T, class Space>
using pitched_iterator_base =
    thrust::iterator_adaptor<Derived, thrust::counting_iterator<index_t>, std::remove_const_t<T>,
                             typename thrust_types<T, Space>::system, thrust::use_default,
                             typename thrust_types<T, Space>::reference, index_t>;

// Iterates over a 2D or 3D view row by row, skipping the padding.
template <int Rank, class T, class Space>
class pitched_iterator : public pitched_iterator_base<pitched_iterator<Rank, T, Space>, T, Space> {
 public:
  pitched_iterator() = default;
  template <plain_view View>
  explicit pitched_iterator(View const& view)
      : pitched_iterator_base<pitched_iterator, T, Space>(thrust::counting_iterator<index_t>(0)),
        rows_(detail::leaf_of<!std::is_const_v<T>>(view)),
        cols_(view.cols()) {}

  // Thrust calls this for operator*.
  __host__ __device__ typename thrust_types<T, Space>::reference dereference() const {
    index_t const i = *this->base();
    index_t const row = i / cols_;
    return *typename thrust_types<T, Space>::pointer(rows_.address(row, i - row * cols_));
  }

 private:
  leaf_t<memory_name<Rank, T>> rows_{};
  index_t cols_ = 0;
};

template <class T, class Space>
auto thrust_begin(view1d<T, Space> view) {
  return typename thrust_types<T, Space>::pointer(view.data());
}

template <plain_view View>
  requires(rank<View> > 1)
auto thrust_begin(View const& view) {
  return pitched_iterator<rank<View>, typename View::element_type, typename View::space>(view);
}

template <class... Views>
auto thrust_begin(zip_view<Views...> const& zipped) {
  return detail::unpack(detail::members_of(zipped), [](auto const&... members) {
    return thrust::make_zip_iterator(detail::thrust_begin(members)...);
  });
}

}  // namespace detail

/// The `size` elements from a Thrust pointer on. Checks what a view's constructor checks.
template <class T>
[[nodiscard]] view1d<T> from_thrust(thrust::device_ptr<T> first, detail::number auto size) {
  return {first.get(), size};
}

/// A view of a Thrust vector, to capture in a lambda or to reshape().
template <class Vector>
[[nodiscard]] auto from_thrust(Vector&& vector) {
  return detail::lasting_view_of(std::forward<Vector>(vector));
}

/// A std::pair of random-access iterators over a view, an array or a zip: row by row, without the
/// padding. Thrust knows their memory space, and CUB takes them too.
///
/// In two or three dimensions each access costs a division.
template <class X>
  requires(!executor<std::remove_cvref_t<X>>)
[[nodiscard]] auto to_thrust(X&& x) {
  static_assert(!detail::is_counted<detail::view_t<X>>,
                "furrow::to_thrust: the size of a counted view is not known on the host");
  auto const view = detail::lasting_view_of(std::forward<X>(x));
  auto const first = detail::thrust_begin(view);
  return std::pair{first, first + view.size()};
}

/// The execution policy that queues a Thrust algorithm on the executor's stream, and waits only for
/// a result. Thrust uses the current device and its own allocator.
[[nodiscard]] inline auto to_thrust(gpu const& ex) {
  return thrust::cuda::par_nosync.on(detail::stream_of(ex));
}

[[nodiscard]] inline auto to_thrust(cpu /*ex*/) { return thrust::host; }

}  // namespace furrow
