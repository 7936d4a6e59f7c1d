// Copies one plane or stack: by a kernel within one GPU's memory, and otherwise by the runtime or
// by memcpy.
#pragma once

#include <cuda_runtime_api.h>

#include <concepts>
#include <furrow/map/detail/engine.hpp>
#include <furrow/map/detail/runtime_copy.hpp>
#include <furrow/view/detail/source.hpp>
#include <type_traits>

namespace furrow::detail::inline FURROW_MODE {

FURROW_DEFINE_CALL(copy);

template <bool OnDevice, int Rank>
void copy_bytes(char const* /*function*/, cpu /*ex*/, byte_copy<Rank> const& bytes) {
  detail::copy_on_host(bytes);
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

template <bool OnDevice, std::same_as<gpu> Ex, int Rank>
void copy_bytes(char const* function, Ex const& ex, byte_copy<Rank> const& bytes) {
  if constexpr (OnDevice) {
    detail::require_kernels<Ex>();
    if (!is_on_another_gpu(function, ex, bytes.from.data) &&
        !is_on_another_gpu(function, ex, bytes.to.data)) {
      return detail::run_map(copy_call{{function}}, ex, source_of_leaves(bytes.shape, bytes.from),
                             detail::sink_into(tuple_of(bytes.to)));
    }
  }
  copy_by_runtime(function, ex, bytes);
}

template <bool OnDevice, class Ex, class From, class To>
void copy_plane(char const* function, Ex ex, shape2 shape, plane<From> from, plane<To> to) {
  if (address_of(from.data) == address_of(to.data)) return;
  byte_copy<2> bytes{{shape.rows, shape.cols * size_of<To>},
                     {detail::as_bytes(from.data), from.pitch},
                     {detail::as_bytes(to.data), to.pitch}};
  bytes.shape = detail::merge_rows({bytes.shape}, tuple_of(bytes.from, bytes.to)).bound;
  detail::copy_bytes<OnDevice>(function, ex, bytes);
}

template <bool OnDevice, class Ex, class From, class To>
void copy_plane(char const* function, Ex ex, shape3 shape, stack<From> from, stack<To> to) {
  if (address_of(from.data) == address_of(to.data)) return;
  // Two dimensions serve if the rows lie evenly through all layers, or if each layer is one run.
  if (from.gap == 0 && to.gap == 0) {
    return detail::copy_plane<OnDevice>(function, ex, stacked(shape), from.layer(0), to.layer(0));
  }
  index_t const row_bytes = shape.cols * size_of<To>;
  if (shape.rows == 1 || (from.pitch == row_bytes && to.pitch == row_bytes)) {
    return detail::copy_plane<OnDevice>(function, ex, shape2{shape.layers, shape.rows * shape.cols},
                                        plane<From>{from.data, from.layer_pitch},
                                        plane<To>{to.data, to.layer_pitch});
  }
  detail::copy_bytes<OnDevice>(function, ex,
                               byte_copy<3>{{shape.layers, shape.rows, row_bytes},
                                            from.at(detail::as_bytes(from.data)),
                                            to.at(detail::as_bytes(to.data))});
}

}  // namespace furrow::detail::inline FURROW_MODE
