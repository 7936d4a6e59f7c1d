// Copies one plane: by a kernel within one GPU's memory, and otherwise by the runtime or by memcpy.
#pragma once

#include <cuda_runtime_api.h>

#include <concepts>
#include <cstddef>
#include <cstring>
#include <furrow/map/detail/engine.hpp>
#include <furrow/view/detail/source.hpp>
#include <type_traits>

namespace furrow::detail::inline FURROW_MODE {

FURROW_DEFINE_CALL(copy);

// Elements are copied as bytes, so one kernel serves every type.
struct byte_copy {
  shape2 shape;
  plane<unsigned char const> from;
  plane<unsigned char> to;
};

template <bool OnDevice>
void copy_bytes(char const* /*function*/, cpu /*ex*/, byte_copy const& bytes) {
  for (index_t row = 0; row < bytes.shape.rows; ++row) {
    std::memcpy(bytes.to.address(row, 0), bytes.from.address(row, 0),
                static_cast<std::size_t>(bytes.shape.cols));
  }
}

inline void copy_by_runtime(char const* function, gpu const& ex, byte_copy const& bytes) {
  device_scope const scope(function, device_of(ex));
  auto const size = [](index_t count) { return static_cast<std::size_t>(count); };
  int max_pitch = 0;
  check_call(function, cudaDeviceGetAttribute(&max_pitch, cudaDevAttrMaxPitch, device_of(ex)));
  if (bytes.shape.rows > 1 && greater(bytes.from.pitch, bytes.to.pitch) <= max_pitch) {
    check_call(function, cudaMemcpy2DAsync(bytes.to.data, size(bytes.to.pitch), bytes.from.data,
                                           size(bytes.from.pitch), size(bytes.shape.cols),
                                           size(bytes.shape.rows), cudaMemcpyDefault, ex.stream()));
    return;
  }
  for (index_t row = 0; row < bytes.shape.rows; ++row) {
    check_call(function, cudaMemcpyAsync(bytes.to.address(row, 0), bytes.from.address(row, 0),
                                         size(bytes.shape.cols), cudaMemcpyDefault, ex.stream()));
  }
}

// A kernel cannot reach another GPU's arrays: peer access does not extend to a pool.
inline bool is_on_another_gpu(char const* function, gpu const& ex, void const* data) {
  static int const devices = [function] {
    int count = 0;
    check_call(function, cudaGetDeviceCount(&count));
    return count;
  }();
  if (devices == 1) return false;
  device_scope const scope(function, device_of(ex));
  return !gpu_can_reach(function, data);
}

// Whether the executor's own code reaches an output that lies in its space.
template <class Ex, class Target>
bool can_write([[maybe_unused]] char const* function, [[maybe_unused]] Ex const& ex,
               [[maybe_unused]] Target const& target) {
  if constexpr (std::is_same_v<Ex, cpu>) {
    return true;
  } else {
    return detail::unpack(target.leaves, [&](auto const&... planes) {
      return !(is_on_another_gpu(function, ex, planes.data) || ...);
    });
  }
}

template <bool OnDevice, std::same_as<gpu> Ex>
void copy_bytes(char const* function, Ex const& ex, byte_copy const& bytes) {
  if constexpr (OnDevice) {
    detail::require_kernels<Ex>();
    if (!is_on_another_gpu(function, ex, bytes.from.data) &&
        !is_on_another_gpu(function, ex, bytes.to.data)) {
      return detail::run_map(copy_call{{function}}, ex,
                             source_of_planes<2>(bytes.shape, bytes.from),
                             plane_sink<unsigned char>{tuple_of(bytes.to)});
    }
  }
  copy_by_runtime(function, ex, bytes);
}

template <bool OnDevice, class Ex, class From, class To>
void copy_plane(char const* function, Ex ex, shape2 shape, plane<From> from, plane<To> to) {
  if (address_of(from.data) == address_of(to.data)) return;
  byte_copy bytes{{shape.rows, shape.cols * size_of<To>},
                  {detail::as_bytes(from.data), from.pitch},
                  {detail::as_bytes(to.data), to.pitch}};
  bytes.shape = detail::merge_rows({bytes.shape}, tuple_of(bytes.from, bytes.to)).bound;
  detail::copy_bytes<OnDevice>(function, ex, bytes);
}

}  // namespace furrow::detail::inline FURROW_MODE
