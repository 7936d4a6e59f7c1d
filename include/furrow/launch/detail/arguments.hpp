// Turns the arguments of a launch into its kernel's parameters, and checks them.
#pragma once

#include <cstddef>
#include <furrow/core/detail/channels.hpp>
#include <furrow/kernel/narrowing.hpp>
#include <furrow/view/detail/view_of.hpp>
#include <type_traits>
#include <utility>

namespace furrow::detail {

template <class X>
constexpr void require_no_host_view() {
  if constexpr (requires { typename X::space; }) {
    static_assert(
        !std::is_same_v<typename X::space, host>,
        "furrow::launch: a kernel cannot take a view of host memory; fw::upload it first");
  }
}

inline void require_reachable(std::size_t position, void const volatile* pointer) {
  auto const* const byte = const_cast<char const*>(static_cast<char const volatile*>(pointer));
  // The end of a range is as good as its start.
  if (byte == nullptr || gpu_can_reach("launch", byte) || gpu_can_reach("launch", byte - 1)) return;
  refuse("launch", "kernel argument ", position,
         " (from 1) is a pointer that the GPU cannot reach; fw::upload the data first");
}

template <class Param, class Arg>
Param to_parameter([[maybe_unused]] std::size_t position, Arg&& arg) {
  using given = std::remove_cvref_t<Arg>;
  detail::require_no_host_view<given>();
  detail::require_no_host_view<Param>();
  if constexpr (plain_view<Param> && !std::is_convertible_v<Arg, Param> &&
                (raw_container<given> || thrust_container<given>) && rank<given> == 0 &&
                !has_view<given>) {
    return detail::to_parameter<Param>(position, detail::lasting_view_of(std::forward<Arg>(arg)));
  } else {
    static_assert(std::is_convertible_v<Arg, Param>,
                  "furrow::launch: an argument does not convert to the kernel's parameter");
    static_assert(!(is_floating<given> && std::is_integral_v<Param>),
                  "furrow::launch: a floating-point argument would be cut off to fit an integer "
                  "parameter; round it with fw::saturate<T>(x)");
    if constexpr (std::is_integral_v<given> && std::is_integral_v<Param>) {
      if (!detail::holds<Param>(arg)) {
        refuse("launch", "kernel argument ", position, " (from 1) is ", arg,
               ", but its parameter holds only ", lowest<Param>, " to ", highest<Param>);
      }
    } else if constexpr (is_floating<Param>) {
      detail::require_holds<Param>("launch", "args", arg);
    }
    auto const param = static_cast<Param>(std::forward<Arg>(arg));
    if constexpr (std::is_pointer_v<Param> && !std::is_function_v<std::remove_pointer_t<Param>>) {
      require_reachable(position, param);
    }
    return param;
  }
}

}  // namespace furrow::detail
