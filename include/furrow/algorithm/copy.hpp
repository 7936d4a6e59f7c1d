// copy and copy_async, within and between memory spaces.
#pragma once

#include <furrow/engine/call_scope.hpp>
#include <furrow/engine/copy.hpp>
#include <furrow/expr/overlap.hpp>

namespace furrow {
namespace detail::inline FURROW_MODE {

// Copies each member of a zip in turn, or the one plane of a plain view.
template <bool OnDevice, class Ex, class From, class To, std::size_t... I>
void copy_planes(char const* function, Ex ex, From const& from, To const& to,
                 std::index_sequence<I...> /*members*/) {
  (detail::copy_plane<OnDevice>(function, ex, from.given_shape(), detail::item<I>(from.leaves),
                                detail::item<I>(to.leaves)),
   ...);
}

// A copy accepts arrays on any GPU.
using copy_scope = call_scope<public_call, devices::any>;

template <class X>
inline constexpr bool in_device_memory = std::is_same_v<typename view_t<X>::space, device>;

// A lazy view is computed by the executor, and so counts as being in its space.
template <class Ex, class From>
inline constexpr bool starts_on_device =
    is_lazy<view_t<From>> ? std::is_same_v<Ex, gpu> : in_device_memory<From>;

template <class Ex, class From, class To>
void queue_copy(char const* function, Ex ex, From const& from, To&& to) {
  static_assert(!is_counted<view_t<From const>>,
                "furrow::copy: the size of a counted view is not known on the host; use "
                "fw::transform, or copy the whole view");
  if constexpr (std::is_same_v<Ex, cpu>) {
    static_assert(!in_device_memory<From const> && !in_device_memory<To>,
                  "furrow: fw::cpu was given device memory; copy it with fw::gpu");
  }
  auto const origin = detail::source_of_view<false>(detail::view_of(from));
  auto const target = detail::writable_source(std::forward<To>(to));
  using values = typename value_types<std::remove_const_t<decltype(origin)>>::type;
  using targets = typename value_types<std::remove_const_t<decltype(target)>>::type;
  static_assert(values::size == targets::size,
                "furrow::copy: 'from' and 'to' zip different numbers of views");
  static_assert(values::size != targets::size || std::is_same_v<values, targets>,
                "furrow::copy: the element types differ; convert them with fw::transform");
  detail::require_same_shape(function, "from", origin, "to", target);
  detail::require_distinct(function, "to", target);
  // The members of a zip are copied one after another, so only a single view may be its own target.
  detail::require_apart(function, "from", origin, "to", target,
                        values::size == 1 ? sharing::same_elements : sharing::none);
  if (origin.size() == 0) return;

  constexpr bool on_device = starts_on_device<Ex, From const> && in_device_memory<To>;
  if constexpr (!is_lazy<view_t<From const>>) {
    detail::copy_planes<on_device>(function, ex, origin, target, typename values::indices{});
  } else {
    detail::require_space<Ex, view_t<From const>>();
    copy_call const call{{function}};
    if constexpr (std::is_same_v<typename view_t<To>::space, typename Ex::space>) {
      if (detail::can_write(function, ex, target)) {
        return detail::store_members(call, ex, origin, target.leaves);
      }
    }
    scratch_arena<Ex> scratch(function, ex);
    detail::copy_planes<false>(function, ex, detail::stored(call, ex, origin, scratch), target,
                               typename values::indices{});
  }
}

// Waits if either side is host memory, so that the caller may use or free it at once.
template <class Ex, class From, class To>
void copy_and_wait_for_host(char const* function, Ex ex, From const& from, To&& to) {
  detail::queue_copy(function, ex, from, std::forward<To>(to));
  if constexpr (!starts_on_device<Ex, From const> || !in_device_memory<To>)
    detail::wait(function, ex);
}

}  // namespace detail::inline FURROW_MODE

inline namespace FURROW_MODE {

/// Copies `from` to `to`, which have one shape and element type, and are the same memory or apart.
///
/// With `gpu`, each may be in either space, and on any GPU. Queued on the executor's stream; waits
/// if one of them is host memory. A lazy `from` reads the executor's space. Throws invalid_argument
/// before anything is written.
template <executor Ex, class From, class To>
void copy(Ex ex, From const& from, To&& to) {
  detail::copy_scope const call("copy", ex, from, to);
  detail::copy_and_wait_for_host(call.name, ex, from, std::forward<To>(to));
}

/// `copy` without the wait. Host memory must stay alive and untouched until the stream gets there,
/// and only pinned memory lets the call return before the transfer is done.
template <executor Ex, class From, class To>
void copy_async(Ex ex, From const& from, To&& to) {
  detail::copy_scope const call("copy_async", ex, from, to);
  detail::queue_copy(call.name, ex, from, std::forward<To>(to));
}

}  // namespace FURROW_MODE
}  // namespace furrow
