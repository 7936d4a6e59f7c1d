// Copies one plane or stack of planes: by a kernel within one GPU's memory, by memcpy on the CPU,
// and otherwise by the cudaMemcpy functions.
#pragma once

#include <cstring>
#include <furrow/engine/map.hpp>

namespace furrow::detail {
namespace tuning {
// copy_densely beats cudaMemcpy2D for pageable memory with at least least_dense_rows rows of at
// most max_short_row_bytes bytes each.
inline constexpr index_t least_dense_rows = 256;
inline constexpr index_t max_short_row_bytes = 4096;
// The bytes that it transfers at a time: enough to amortize the CUDA calls of a piece.
inline constexpr index_t dense_piece_bytes = 16 << 20;
// The same if the host packs or unpacks the rows: few enough to stay in the CPU's cache.
inline constexpr index_t packed_piece_bytes = 2 << 20;
}  // namespace tuning

inline namespace FURROW_MODE {

FURROW_DEFINE_CALL(copy);

// A copy, with `shape.cols` in bytes. Elements are copied as bytes, so one kernel serves every
// type.
template <int Rank>
struct byte_copy {
  shape_t<Rank> shape;
  leaf_t<memory_name<Rank, unsigned char const>> from;
  leaf_t<memory_name<Rank, unsigned char>> to;
};

constexpr std::size_t to_size(index_t count) { return static_cast<std::size_t>(count); }

// A multithreaded memcpy for staging buffers, since one core copies more slowly than the bus.
inline void copy_in_parallel(byte_copy<2> const& bytes) {
  chunks const pieces({bytes.shape});
  detail::parallel_for(pieces.count(), [&](index_t chunk) {
    pieces.for_each_run(pieces[chunk], [&](index_t row, index_t first, index_t last) {
      std::memcpy(bytes.to.address(row, first), bytes.from.address(row, first),
                  to_size(last - first));
    });
  });
}

// Whether cudaMemcpy2D and cudaMemcpy3D are documented to accept this pitch.
inline bool is_valid_memcpy_pitch(char const* function, gpu const& ex, index_t pitch) {
  return pitch <= device_attribute(function, device_of(ex), cudaDevAttrMaxPitch);
}

inline void copy_rows(char const* function, gpu const& ex, byte_copy<2> const& bytes) {
  device_scope const scope(function, device_of(ex));
  relaxed_capture_scope const relaxed;  // a copy of pageable memory synchronizes
  if (bytes.shape.rows > 1 &&
      is_valid_memcpy_pitch(function, ex, max(bytes.from.pitch, bytes.to.pitch))) {
    check_call(function,
               cudaMemcpy2DAsync(bytes.to.data, to_size(bytes.to.pitch), bytes.from.data,
                                 to_size(bytes.from.pitch), to_size(bytes.shape.cols),
                                 to_size(bytes.shape.rows), cudaMemcpyDefault, stream_of(ex)));
    return;
  }
  for (index_t row = 0; row < bytes.shape.rows; ++row) {
    check_call(function,
               cudaMemcpyAsync(bytes.to.address(row, 0), bytes.from.address(row, 0),
                               to_size(bytes.shape.cols), cudaMemcpyDefault, stream_of(ex)));
  }
}

// Between pageable memory and the device, cudaMemcpy2D has a cost per row. So short rows are packed
// on the source's side, transferred as one dense piece at a time, and unpacked on the other side.
// Synchronizes if the host's rows are padded.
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
  auto const repitch = [&](bool on_host, byte_copy<2> const& piece) {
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
      repitch(uploads, {piece, from, packed});
      from = detail::as_input(packed);
    }
    auto const arrived =
        after.bytes() == 0 ? to : plane<unsigned char>{after.data<unsigned char>(), width};
    copy_rows(function, ex, {{1, piece.rows * width}, from, arrived});
    if (after.bytes() != 0) repitch(!uploads, {piece, detail::as_input(arrived), to});
  }
  if (uploads && has_gaps) wait(function, ex);
}

inline void copy_by_runtime(char const* function, gpu const& ex, byte_copy<2> const& bytes) {
  if (bytes.shape.rows >= tuning::least_dense_rows &&
      bytes.shape.cols <= tuning::max_short_row_bytes) {
    device_scope const scope(function, device_of(ex));
    cudaMemoryType const from = query_pointer(function, bytes.from.data).type;
    cudaMemoryType const to = query_pointer(function, bytes.to.data).type;
    bool const uploads = from == cudaMemoryTypeUnregistered && to == cudaMemoryTypeDevice;
    bool const downloads = from == cudaMemoryTypeDevice && to == cudaMemoryTypeUnregistered;
    // A captured graph could not replay the packing on the host.
    if ((uploads || downloads) && capture(ex).is_none()) {
      return copy_densely(function, ex, bytes, uploads);
    }
  }
  copy_rows(function, ex, bytes);
}

inline void copy_by_runtime(char const* function, gpu const& ex, byte_copy<3> const& bytes) {
  auto const has_whole_rows = [&](auto const& side) {
    return side.layer_pitch % side.pitch == 0 && is_valid_memcpy_pitch(function, ex, side.pitch);
  };
  auto const pitched = [&](auto const& side) {
    return cudaPitchedPtr{const_cast<unsigned char*>(side.data), to_size(side.pitch),
                          to_size(bytes.shape.cols), to_size(side.layer_pitch / side.pitch)};
  };
  if (has_whole_rows(bytes.from) && has_whole_rows(bytes.to)) {
    cudaMemcpy3DParms all{};
    all.srcPtr = pitched(bytes.from);
    all.dstPtr = pitched(bytes.to);
    all.extent = {to_size(bytes.shape.cols), to_size(bytes.shape.rows),
                  to_size(bytes.shape.layers)};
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

// A kernel cannot access another GPU's arrays, since peer access does not extend to memory pools.
inline bool is_on_another_gpu(char const* function, gpu const& ex, void const* data) {
  static int const gpus = device_count(function);
  if (gpus == 1) return false;
  device_scope const scope(function, device_of(ex));
  return !gpu_can_reach(function, data);
}

// Whether the executor can store directly to an output in its space, which may be on another GPU.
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

template <bool OnDevice, int Rank>
void copy_bytes(char const* /*function*/, cpu /*ex*/, byte_copy<Rank> const& bytes) {
  for (index_t row = 0; row < stacked(bytes.shape).rows; ++row) {
    std::memcpy(bytes.to.address(row, 0), bytes.from.address(row, 0), to_size(bytes.shape.cols));
  }
}

// `OnDevice` says that both sides are device memory, so that a kernel may do the copy.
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
  // A 2D copy will do if the row pitch continues across layers, or if each layer is contiguous.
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

}  // namespace FURROW_MODE
}  // namespace furrow::detail
