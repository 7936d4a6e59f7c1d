// Turns the arguments of a launch into its kernel's parameters, and checks them.
#pragma once

#include <cuda_runtime.h>

#include <array>
#include <cstddef>
#include <furrow/core/channels.hpp>
#include <furrow/core/numbers.hpp>
#include <furrow/core/tuple.hpp>
#include <furrow/engine/call_scope.hpp>
#include <furrow/expr/view_of.hpp>
#include <furrow/runtime/enqueue.hpp>
#include <furrow/runtime/grid.hpp>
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

// Checked launches of users' own kernels.

namespace furrow {

/// A launch geometry of the caller's choice. Shared memory beyond 48 KiB needs no further step.
struct launch_config {
  dim3 grid{};
  dim3 block{};
  std::size_t shared_bytes = 0;
};

/// In place of a size or a shape, asks `launch` for only as many blocks as the GPU runs at once.
/// That suits a kernel with set-up for each block, which has to loop over grid_stride.
class one_wave {
 public:
  /// Throws invalid_argument for a negative or overflowing size.
  explicit one_wave(shape2 shape, std::size_t shared_bytes = 0)
      : shape_(shape), shared_bytes_(shared_bytes) {
    detail::require_shape("one_wave", shape);
  }
  template <detail::volume_shape Shape>
  explicit one_wave(Shape shape, std::size_t shared_bytes = 0) : shared_bytes_(shared_bytes) {
    detail::require_shape("one_wave", shape);
    shape_ = detail::stacked(shape);
  }
  explicit one_wave(detail::number auto size, std::size_t shared_bytes = 0)
      : shape_(1, size), shared_bytes_(shared_bytes) {
    detail::require_size("one_wave", shape_.cols);
  }

  /// Of a shape3, the rows of all its layers.
  [[nodiscard]] shape2 shape() const { return shape_; }
  /// The dynamic shared memory of each block.
  [[nodiscard]] std::size_t shared_bytes() const { return shared_bytes_; }

 private:
  shape2 shape_;
  std::size_t shared_bytes_;
};

namespace detail::inline FURROW_MODE {

inline launch_config config_of(launch_shape const& shape, std::size_t shared_bytes = 0) {
  auto const dim = [](shape2 size) {
    return dim3{static_cast<unsigned>(size.cols), static_cast<unsigned>(size.rows)};
  };
  return {dim(shape.grid), dim(shape.block), shared_bytes};
}

// block_size, or less if the kernel's __launch_bounds__ say so.
template <class... Params>
FURROW_HIDDEN int threads_for(gpu const& ex, void (*kernel)(Params...)) {
  // The query costs a good part of a launch, and the answer is the kernel's own.
  thread_local void (*known)(Params...) = nullptr;
  thread_local int threads = 0;
  if (kernel != known) {
    device_scope const scope("launch", device_of(ex));
    cudaFuncAttributes attributes{};
    check_call("launch", cudaFuncGetAttributes(&attributes, reinterpret_cast<void const*>(kernel)));
    threads = min(attributes.maxThreadsPerBlock, block_size);
    known = kernel;
  }
  return threads;
}

FURROW_PER_LIBRARY inline launch_config config_of_wave(gpu const& ex, one_wave const& wave,
                                                       void const* kernel, int threads) {
  device_scope const scope("launch", device_of(ex));
  if (wave.shared_bytes() != 0) allow_shared_memory("launch", ex, kernel, wave.shared_bytes());
  int const processors = device_attribute("launch", device_of(ex), cudaDevAttrMultiProcessorCount);
  int blocks_each = 0;
  check_call("launch", cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks_each, kernel, threads,
                                                                     wave.shared_bytes()));
  // If none fits, the launch says why.
  index_t const blocks = index_t{processors} * max(blocks_each, 1);
  return config_of(cover(wave.shape(), block_for(wave.shape(), threads), blocks),
                   wave.shared_bytes());
}

// Runs no block if `config` has none.
template <class Ex, class... Params, class... Args>
FURROW_HIDDEN void launch_checked(Ex ex, launch_config const& config, void (*kernel)(Params...),
                                  Args&&... args) {
  constexpr bool by_value = !(std::is_reference_v<Params> || ...);
  static_assert(by_value,
                "furrow::launch: the kernel has a reference parameter, which would refer to the "
                "host's memory; take it by value");
  static_assert(sizeof...(Params) == sizeof...(Args),
                "furrow::launch: the kernel takes a different number of arguments");
  if constexpr (by_value && sizeof...(Params) == sizeof...(Args)) {
    call_scope<> const call("launch", ex, args...);
    device_scope const scope(call.name, device_of(ex));
    // Braces convert the arguments in order.
    [[maybe_unused]] std::size_t position = 0;
    tuple<Params...> const all{
        {{detail::to_parameter<Params>(++position, std::forward<Args>(args))}...}};
    if (config.grid.x == 0 || config.grid.y == 0 || config.grid.z == 0) return;
    if (config.shared_bytes != 0) {
      allow_shared_memory(call.name, ex, reinterpret_cast<void const*>(kernel),
                          config.shared_bytes);
    }
    auto pointers = detail::unpack(all, [](Params const&... params) {
      return std::array<void*, sizeof...(Params) + 1>{
          const_cast<void*>(static_cast<void const*>(&params))...};
    });
    // The launch's own status: cudaGetLastError would blame it for an error that the user left
    // pending, and swallow that error.
    check_call(call.name,
               cudaLaunchKernel(reinterpret_cast<void const*>(kernel), config.grid, config.block,
                                pointers.data(), config.shared_bytes, stream_of(ex)));
  }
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
/// the GPU cannot reach, or a number that its parameter cannot hold, throws invalid_argument. A
/// launch that the runtime refuses throws cuda_error.
template <executor Ex, class... Params, class... Args>
FURROW_HIDDEN void launch(Ex ex, launch_config const& config, void (*kernel)(Params...),
                          Args&&... args) {
  detail::require_gpu<Ex>();
  detail::launch_checked(ex, config, kernel, std::forward<Args>(args)...);
}

/// Starts a thread for each position, with x along the rows, and some spare ones. Beyond what a
/// grid holds (65,535 blocks down) there are fewer, which a loop over grid_stride(shape) makes up
/// for.
template <executor Ex, class... Params, class... Args>
FURROW_HIDDEN void launch(Ex ex, shape2 shape, void (*kernel)(Params...), Args&&... args) {
  detail::require_gpu<Ex>();
  launch_config config{.grid = dim3{0}};
  if (detail::require_shape("launch", shape) != 0) {
    config = detail::config_of(detail::cover_all(shape, detail::threads_for(ex, kernel)));
  }
  detail::launch_checked(ex, config, kernel, std::forward<Args>(args)...);
}

/// The same for the rows of all layers. Three numbers in bare braces are a launch_config.
template <executor Ex, detail::volume_shape Shape, class... Params, class... Args>
FURROW_HIDDEN void launch(Ex ex, Shape shape, void (*kernel)(Params...), Args&&... args) {
  detail::require_shape("launch", shape);
  furrow::launch(ex, detail::stacked(shape), kernel, std::forward<Args>(args)...);
}

/// The same for `size` threads along x, up to 2^31 - 1 blocks.
template <executor Ex, detail::number Size, class... Params, class... Args>
FURROW_HIDDEN void launch(Ex ex, Size size, void (*kernel)(Params...), Args&&... args) {
  detail::require_size("launch", detail::to_index(size));
  furrow::launch(ex, shape2{1, size}, kernel, std::forward<Args>(args)...);
}

/// A template, so that bare braces never mean a wave.
template <executor Ex, std::same_as<one_wave> Wave, class... Params, class... Args>
FURROW_HIDDEN void launch(Ex ex, Wave const& wave, void (*kernel)(Params...), Args&&... args) {
  detail::require_gpu<Ex>();
  launch_config config{.grid = dim3{0}};
  if (wave.shape().rows != 0 && wave.shape().cols != 0) {
    config = detail::config_of_wave(ex, wave, reinterpret_cast<void const*>(kernel),
                                    detail::threads_for(ex, kernel));
  }
  detail::launch_checked(ex, config, kernel, std::forward<Args>(args)...);
}

}  // namespace FURROW_MODE
}  // namespace furrow
