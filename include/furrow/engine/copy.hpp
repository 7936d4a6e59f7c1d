// The copies that no kernel of furrow's makes: by memcpy, and by the runtime.
#pragma once

#include <cuda_runtime_api.h>

#include <concepts>
#include <cstddef>
#include <cstring>
#include <furrow/engine/map.hpp>
#include <furrow/engine/walk_cpu.hpp>
#include <furrow/expr/source.hpp>
#include <furrow/runtime/buffer.hpp>
#include <type_traits>

namespace furrow::detail::tuning {
// So many rows of pageable memory, of at most so many bytes, cross the bus faster without gaps.
inline constexpr index_t least_dense_rows = 256;
inline constexpr index_t max_short_row_bytes = 4096;
// A piece of them pays for its calls. One that the host packs stays in its cache.
inline constexpr index_t dense_piece_bytes = 16 << 20;
inline constexpr index_t packed_piece_bytes = 2 << 20;
}  // namespace furrow::detail::tuning

namespace furrow::detail::inline FURROW_MODE {

// Elements are copied as bytes, so one kernel serves every type.
template <int Rank>
struct byte_copy {
  shape_t<Rank> shape;
  leaf_t<memory_name<Rank, unsigned char const>> from;
  leaf_t<memory_name<Rank, unsigned char>> to;
};

template <int Rank>
void copy_on_host(byte_copy<Rank> const& bytes) {
  for (index_t row = 0; row < stacked(bytes.shape).rows; ++row) {
    std::memcpy(bytes.to.address(row, 0), bytes.from.address(row, 0),
                static_cast<std::size_t>(bytes.shape.cols));
  }
}

// For staging, since one core copies slower than the bus.
inline void copy_in_parallel(byte_copy<2> const& bytes) {
  chunks const pieces({bytes.shape});
  detail::parallel_for(pieces.count(), [&](index_t chunk) {
    pieces.for_each_run(pieces[chunk], [&](index_t row, index_t first, index_t last) {
      std::memcpy(bytes.to.address(row, first), bytes.from.address(row, first),
                  static_cast<std::size_t>(last - first));
    });
  });
}

// Whether the runtime promises to copy rows that lie so far apart.
inline bool runtime_takes_pitch(char const* function, gpu const& ex, index_t pitch) {
  return pitch <= device_attribute(function, device_of(ex), cudaDevAttrMaxPitch);
}

inline void copy_rows(char const* function, gpu const& ex, byte_copy<2> const& bytes) {
  device_scope const scope(function, device_of(ex));
  relaxed_capture_scope const relaxed;  // a copy of pageable memory waits
  auto const size = [](index_t count) { return static_cast<std::size_t>(count); };
  if (bytes.shape.rows > 1 &&
      runtime_takes_pitch(function, ex, max(bytes.from.pitch, bytes.to.pitch))) {
    check_call(function,
               cudaMemcpy2DAsync(bytes.to.data, size(bytes.to.pitch), bytes.from.data,
                                 size(bytes.from.pitch), size(bytes.shape.cols),
                                 size(bytes.shape.rows), cudaMemcpyDefault, stream_of(ex)));
    return;
  }
  for (index_t row = 0; row < bytes.shape.rows; ++row) {
    check_call(function, cudaMemcpyAsync(bytes.to.address(row, 0), bytes.from.address(row, 0),
                                         size(bytes.shape.cols), cudaMemcpyDefault, stream_of(ex)));
  }
}

// Between pageable memory and the device, the runtime pays for each row. Short ones therefore cross
// the bus without their gaps, a piece at a time, and are spread out on either side. Waits if the
// host's rows have gaps.
inline void copy_densely(char const* function, gpu const& ex, byte_copy<2> const& bytes,
                         bool uploads) {
  index_t const width = bytes.shape.cols;
  bool const has_gaps = (uploads ? bytes.from.pitch : bytes.to.pitch) != width;
  index_t const piece_bytes = has_gaps ? tuning::packed_piece_bytes : tuning::dense_piece_bytes;
  index_t const most_rows = min(bytes.shape.rows, piece_bytes / width);
  auto const staging = [&](auto where, index_t pitch) {
    return buffer::allocate(function, where, pitch == width ? 0 : most_rows * width,
                            memory_use::scratch);
  };
  buffer const before = uploads ? staging(cpu{}, bytes.from.pitch) : staging(ex, bytes.from.pitch);
  buffer const after = uploads ? staging(ex, bytes.to.pitch) : staging(cpu{}, bytes.to.pitch);
  auto const spread = [&](bool on_host, byte_copy<2> const& piece) {
    if (!on_host) return copy_rows(function, ex, piece);
    wait(function, ex);
    copy_in_parallel(piece);
  };

  for (index_t row = 0; row < bytes.shape.rows; row += most_rows) {
    shape2 const piece{min(bytes.shape.rows - row, most_rows), width};
    auto from = bytes.from.at(bytes.from.address(row, 0));
    auto const to = bytes.to.at(bytes.to.address(row, 0));
    if (before.bytes() != 0) {
      plane<unsigned char> const packed{before.data<unsigned char>(), width};
      spread(uploads, {piece, from, packed});
      from = detail::as_input(packed);
    }
    auto const arrived =
        after.bytes() == 0 ? to : plane<unsigned char>{after.data<unsigned char>(), width};
    copy_rows(function, ex, {{1, piece.rows * width}, from, arrived});
    if (after.bytes() != 0) spread(!uploads, {piece, detail::as_input(arrived), to});
  }
  if (uploads && has_gaps) wait(function, ex);
}

inline void copy_by_runtime(char const* function, gpu const& ex, byte_copy<2> const& bytes) {
  if (bytes.shape.rows >= tuning::least_dense_rows &&
      bytes.shape.cols <= tuning::max_short_row_bytes) {
    device_scope const scope(function, device_of(ex));
    auto const kind = [&](void const* data) {
      cudaPointerAttributes attributes{};
      check_call(function, cudaPointerGetAttributes(&attributes, data));
      return attributes.type;
    };
    cudaMemoryType const from = kind(bytes.from.data);
    cudaMemoryType const to = kind(bytes.to.data);
    bool const uploads = from == cudaMemoryTypeUnregistered && to == cudaMemoryTypeDevice;
    bool const downloads = from == cudaMemoryTypeDevice && to == cudaMemoryTypeUnregistered;
    // A graph could not repeat the host's part.
    if ((uploads || downloads) && capture(ex).is_none()) {
      return copy_densely(function, ex, bytes, uploads);
    }
  }
  copy_rows(function, ex, bytes);
}

inline void copy_by_runtime(char const* function, gpu const& ex, byte_copy<3> const& bytes) {
  auto const size = [](index_t count) { return static_cast<std::size_t>(count); };
  auto const has_whole_rows = [&](auto const& side) {
    return side.layer_pitch % side.pitch == 0 && runtime_takes_pitch(function, ex, side.pitch);
  };
  auto const pitched = [&](auto const& side) {
    return cudaPitchedPtr{const_cast<unsigned char*>(side.data), size(side.pitch),
                          size(bytes.shape.cols), size(side.layer_pitch / side.pitch)};
  };
  if (has_whole_rows(bytes.from) && has_whole_rows(bytes.to)) {
    cudaMemcpy3DParms all{};
    all.srcPtr = pitched(bytes.from);
    all.dstPtr = pitched(bytes.to);
    all.extent = {size(bytes.shape.cols), size(bytes.shape.rows), size(bytes.shape.layers)};
    all.kind = cudaMemcpyDefault;
    device_scope const scope(function, device_of(ex));
    relaxed_capture_scope const relaxed;
    return check_call(function, cudaMemcpy3DAsync(&all, stream_of(ex)));
  }
  for (index_t layer = 0; layer < bytes.shape.layers; ++layer) {
    copy_by_runtime(
        function, ex,
        byte_copy<2>{face(bytes.shape), bytes.from.layer(layer), bytes.to.layer(layer)});
  }
}

// Copies one plane or stack: by a kernel within one GPU's memory, and otherwise by the runtime or
// by memcpy.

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
