// launch: runs a user's own __global__ function, with its arguments converted and checked.
#pragma once

#include <furrow/engine/call_scope.hpp>

namespace furrow {

/// A launch geometry of the caller's choice. Shared memory beyond 48 KiB needs no opt-in.
struct launch_config {
  dim3 grid{};
  dim3 block{};
  std::size_t shared_bytes = 0;
};

/// In place of a size or a shape, asks `launch` for only as many blocks as the GPU runs at once.
/// That suits a kernel with set-up work for each block. The kernel has to loop over grid_stride.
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

  /// The shape to cover. For a shape3, the rows of all its layers.
  [[nodiscard]] shape2 shape() const { return shape_; }
  /// The dynamic shared memory of each block.
  [[nodiscard]] std::size_t shared_bytes() const { return shared_bytes_; }

 private:
  shape2 shape_;
  std::size_t shared_bytes_;
};

// With an argument of a file's own type, a function has internal linkage, and nvcc warns that
// FURROW_HIDDEN is needless.
#ifdef __NVCC__
#pragma nv_diagnostic push
#pragma nv_diag_suppress 1407
#endif

namespace detail::inline FURROW_MODE {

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
  // A pointer one past the end of an allocation is valid too.
  if (byte == nullptr || gpu_can_reach("launch", byte) || gpu_can_reach("launch", byte - 1)) return;
  refuse("launch", "kernel argument ", position,
         " (from 1) is a pointer that the GPU cannot reach; fw::upload the data first");
}

// Converts the kernel's argument at `position`, counted from 1, to its parameter's type.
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

inline launch_config config_of(launch_shape const& shape, std::size_t shared_bytes = 0) {
  auto const dim = [](shape2 size) {
    return dim3{static_cast<unsigned>(size.cols), static_cast<unsigned>(size.rows)};
  };
  return {dim(shape.grid), dim(shape.block), shared_bytes};
}

// Threads per block: block_size, or fewer if the kernel's __launch_bounds__ say so.
template <class... Params>
FURROW_HIDDEN int threads_for(gpu const& ex, void (*kernel)(Params...)) {
  // Cached, since the query costs a good part of a launch and depends only on the kernel.
  thread_local void (*known)(Params...) = nullptr;
  thread_local int threads = 0;
  if (kernel != known) {
    auto const attributes = attributes_of("launch", ex, reinterpret_cast<void const*>(kernel));
    threads = min(attributes.maxThreadsPerBlock, block_size);
    known = kernel;
  }
  return threads;
}

FURROW_PER_LIBRARY inline launch_config config_of_wave(gpu const& ex, one_wave const& wave,
                                                       void const* kernel, int threads) {
  device_scope const scope("launch", device_of(ex));
  if (wave.shared_bytes() != 0) allow_shared_memory("launch", ex, kernel, wave.shared_bytes());
  int const sm_count = device_attribute("launch", device_of(ex), cudaDevAttrMultiProcessorCount);
  int blocks_per_sm = any_occupancy;
  check_call("launch", cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks_per_sm, kernel,
                                                                     threads, wave.shared_bytes()));
  // If not even one block fits an SM, the launch itself reports why.
  index_t const blocks = index_t{sm_count} * max(blocks_per_sm, 1);
  return config_of(cover(wave.shape(), block_for(wave.shape(), threads), blocks),
                   wave.shared_bytes());
}

// The launch_config for `geometry`: a launch_config, a shape2 or a one_wave.
template <class Geometry, class Kernel>
FURROW_HIDDEN launch_config config_for([[maybe_unused]] gpu const& ex, Geometry const& geometry,
                                       [[maybe_unused]] Kernel kernel) {
  if constexpr (std::is_same_v<Geometry, launch_config>) {
    return geometry;
  } else if constexpr (std::is_same_v<Geometry, shape2>) {
    if (require_shape("launch", geometry) == 0) return {.grid = dim3{0}};
    return config_of(cover_all(geometry, detail::threads_for(ex, kernel)));
  } else {
    if (count_of(geometry.shape()) == 0) return {.grid = dim3{0}};
    return config_of_wave(ex, geometry, reinterpret_cast<void const*>(kernel),
                          detail::threads_for(ex, kernel));
  }
}

// Checks the arguments even if the grid is empty, and then launches nothing.
template <class Ex, class Geometry, class... Params, class... Args>
FURROW_HIDDEN void launch_checked(Ex const& ex, Geometry const& geometry, void (*kernel)(Params...),
                                  Args&&... args) {
  constexpr bool on_gpu = std::is_same_v<Ex, gpu>;
  static_assert(on_gpu,
                "furrow::launch: a __global__ function runs on fw::gpu only; fw::for_each runs on "
                "both executors");
  constexpr bool by_value = !(std::is_reference_v<Params> || ...);
  static_assert(by_value,
                "furrow::launch: the kernel has a reference parameter, which would refer to the "
                "host's memory; take it by value");
  static_assert(sizeof...(Params) == sizeof...(Args),
                "furrow::launch: the kernel takes a different number of arguments");
  if constexpr (on_gpu && by_value && sizeof...(Params) == sizeof...(Args)) {
    launch_config const config = detail::config_for(ex, geometry, kernel);
    call_scope<> const call("launch", ex, args...);
    device_scope const scope(call.name, device_of(ex));
    // Braces evaluate the conversions in order.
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
    // Checks the launch's own status. cudaGetLastError would blame it for an error that the user
    // left pending, and swallow that error.
    check_call(call.name,
               cudaLaunchKernel(reinterpret_cast<void const*>(kernel), config.grid, config.block,
                                pointers.data(), config.shared_bytes, stream_of(ex)));
  }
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
  detail::launch_checked(ex, config, kernel, std::forward<Args>(args)...);
}

/// Starts a thread for each position, with x along a row, and some spare threads. A shape beyond
/// the grid limit of 65,535 blocks in y gets fewer, which a loop over grid_stride(shape) makes up
/// for.
template <executor Ex, class... Params, class... Args>
FURROW_HIDDEN void launch(Ex ex, shape2 shape, void (*kernel)(Params...), Args&&... args) {
  detail::launch_checked(ex, shape, kernel, std::forward<Args>(args)...);
}

/// The same for the rows of all layers. Three numbers in bare braces are a launch_config.
template <executor Ex, detail::volume_shape Shape, class... Params, class... Args>
FURROW_HIDDEN void launch(Ex ex, Shape shape, void (*kernel)(Params...), Args&&... args) {
  detail::require_shape("launch", shape);
  detail::launch_checked(ex, detail::stacked(shape), kernel, std::forward<Args>(args)...);
}

/// The same for `size` threads along x, up to 2^31 - 1 blocks.
template <executor Ex, detail::number Size, class... Params, class... Args>
FURROW_HIDDEN void launch(Ex ex, Size size, void (*kernel)(Params...), Args&&... args) {
  detail::require_size("launch", detail::to_index(size));
  detail::launch_checked(ex, shape2{1, size}, kernel, std::forward<Args>(args)...);
}

/// Starts one wave of blocks. A template, so that bare braces never mean a one_wave.
template <executor Ex, std::same_as<one_wave> Wave, class... Params, class... Args>
FURROW_HIDDEN void launch(Ex ex, Wave const& wave, void (*kernel)(Params...), Args&&... args) {
  detail::launch_checked(ex, wave, kernel, std::forward<Args>(args)...);
}

}  // namespace FURROW_MODE

#ifdef __NVCC__
#pragma nv_diagnostic pop
#endif

}  // namespace furrow
