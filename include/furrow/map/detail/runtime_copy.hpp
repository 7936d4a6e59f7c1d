// The copies that no kernel of furrow's makes: by memcpy, and by the runtime.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstring>
#include <furrow/core/detail/buffer.hpp>
#include <furrow/kernel/parallel.hpp>
#include <furrow/view/detail/source.hpp>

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
      runtime_takes_pitch(function, ex, greater(bytes.from.pitch, bytes.to.pitch))) {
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
  index_t const most_rows = lesser(bytes.shape.rows, piece_bytes / width);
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
    shape2 const piece{lesser(bytes.shape.rows - row, most_rows), width};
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

}  // namespace furrow::detail::inline FURROW_MODE
