// Checked launches of users' own kernels.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <furrow/core/detail/channels.hpp>
#include <furrow/core/detail/tuple.hpp>
#include <furrow/core/saturate.hpp>
#include <furrow/kernel/enqueue.cuh>
#include <furrow/kernel/public_call.hpp>
#include <furrow/view/detail/view_of.hpp>
#include <type_traits>
#include <utility>

namespace furrow {

/// A launch geometry of the caller's choice. Shared memory beyond 48 KiB needs no further step.
struct launch_config {
  dim3 grid{};
  dim3 block{};
  std::size_t shared_bytes = 0;
};

namespace detail::inline FURROW_MODE {

// A thread for each position, up to a number of blocks.
inline launch_config config_for(shape2 shape, int threads) {
  constexpr index_t most_blocks = tuning::launch_blocks;
  int lanes = threads;
  while (shape.rows > 1 && lanes > 1 && lanes / 2 >= shape.cols) lanes /= 2;
  index_t const across = lesser(ceil_div(shape.cols, lanes), most_blocks);
  index_t const down =
      lesser(ceil_div(shape.rows, threads / lanes), lesser(most_blocks / across, max_grid.y));
  auto const dim = [](index_t x, index_t y) {
    return dim3{static_cast<unsigned>(x), static_cast<unsigned>(y)};
  };
  return {dim(across, down), dim(lanes, threads / lanes)};
}

// block_size, or less if the kernel's __launch_bounds__ say so.
template <class... Params>
int threads_for(gpu const& ex, void (*kernel)(Params...)) {
  // The query costs a good part of a launch, and the answer is the kernel's own.
  thread_local void (*known)(Params...) = nullptr;
  thread_local int threads = 0;
  if (kernel != known) {
    device_scope const scope("launch", device_of(ex));
    cudaFuncAttributes attributes{};
    check_call("launch", cudaFuncGetAttributes(&attributes, reinterpret_cast<void const*>(kernel)));
    threads = lesser(attributes.maxThreadsPerBlock, block_size);
    known = kernel;
  }
  return threads;
}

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
                (host_container<given> || device_container<given>) && rank<given> == 0 &&
                !has_view<given>) {
    return detail::to_parameter<Param>(position, detail::lasting_view_of(std::forward<Arg>(arg)));
  } else {
    static_assert(std::is_convertible_v<Arg, Param>,
                  "furrow::launch: an argument does not convert to the kernel's parameter");
    static_assert(!(is_floating<given> && std::is_integral_v<Param>),
                  "furrow::launch: a floating-point argument would be cut off to fit an integer "
                  "parameter; round it with fw::saturate<T>(x)");
    if constexpr (std::is_integral_v<given> && std::is_integral_v<Param>) {
      if (integer_less(arg, lowest<Param>) || integer_less(highest<Param>, arg)) {
        refuse("launch", "kernel argument ", position, " (from 1) is ", arg,
               ", but its parameter holds only ", lowest<Param>, " to ", highest<Param>);
      }
    }
    auto const param = static_cast<Param>(std::forward<Arg>(arg));
    if constexpr (std::is_pointer_v<Param> && !std::is_function_v<std::remove_pointer_t<Param>>) {
      require_reachable(position, param);
    }
    return param;
  }
}

// Runs no block if `config` has none.
template <class Ex, class... Params, class... Args>
void launch_checked(Ex ex, launch_config const& config, void (*kernel)(Params...), Args&&... args) {
  static_assert(sizeof...(Params) == sizeof...(Args),
                "furrow::launch: the kernel takes a different number of arguments");
  traced<> const call("launch");
  // Braces convert the arguments in order.
  [[maybe_unused]] std::size_t position = 0;
  tuple<Params...> const all{
      {{detail::to_parameter<Params>(++position, std::forward<Args>(args))}...}};
  if (config.grid.x == 0 || config.grid.y == 0 || config.grid.z == 0) return;
  if (config.shared_bytes != 0) {
    allow_shared_memory(call.name, ex, reinterpret_cast<void const*>(kernel), config.shared_bytes);
  }
  device_scope const scope(call.name, device_of(ex));
  detail::unpack(all, [&](Params const&... params) {
    void* pointers[] = {const_cast<void*>(static_cast<void const*>(&params))..., nullptr};
    // The launch's own status: cudaGetLastError would blame it for an error that the user left
    // pending, and swallow that error.
    check_call(call.name,
               cudaLaunchKernel(reinterpret_cast<void const*>(kernel), config.grid, config.block,
                                pointers, config.shared_bytes, ex.stream()));
  });
}

template <class Ex>
constexpr void require_gpu() {
  static_assert(std::is_same_v<Ex, gpu>,
                "furrow::launch: a __global__ function runs on fw::gpu only; fw::for_each runs on "
                "both executors");
}

}  // namespace detail::inline FURROW_MODE

inline namespace FURROW_MODE {

/// Queues kernel(args...) on the executor's stream. An empty grid runs nothing.
///
/// Arrays and containers convert to their views, and a host view does not compile. A pointer that
/// the GPU cannot reach, or an integer that its parameter cannot hold, throws invalid_argument. A
/// launch that the runtime refuses throws cuda_error.
template <executor Ex, class... Params, class... Args>
void launch(Ex ex, launch_config const& config, void (*kernel)(Params...), Args&&... args) {
  detail::require_gpu<Ex>();
  detail::launch_checked(ex, config, kernel, std::forward<Args>(args)...);
}

/// Chooses the geometry for a kernel that loops over grid_stride(shape). There may be fewer threads
/// than positions.
template <executor Ex, class... Params, class... Args>
void launch(Ex ex, shape2 shape, void (*kernel)(Params...), Args&&... args) {
  detail::require_gpu<Ex>();
  launch_config config{.grid = dim3{0}};
  if (detail::require_shape("launch", shape) != 0) {
    config = detail::config_for(shape, detail::threads_for(ex, kernel));
  }
  detail::launch_checked(ex, config, kernel, std::forward<Args>(args)...);
}

/// Chooses the geometry for a kernel that loops over grid_stride(size).
template <executor Ex, detail::number Size, class... Params, class... Args>
void launch(Ex ex, Size size, void (*kernel)(Params...), Args&&... args) {
  detail::require_size("launch", detail::to_index(size));
  furrow::launch(ex, shape2{1, size}, kernel, std::forward<Args>(args)...);
}

}  // namespace FURROW_MODE
}  // namespace furrow
