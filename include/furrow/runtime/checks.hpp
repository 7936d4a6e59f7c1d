// Host-side checks of arguments: the memory behind a view, and the range of a number.
#pragma once

#include <furrow/core/numbers.hpp>
#include <furrow/runtime/driver.hpp>
#include <furrow/runtime/executor.hpp>
#include <string>

namespace furrow::detail {

inline cudaPointerAttributes query_pointer(char const* function, void const* pointer) {
  cudaPointerAttributes attributes{};
  check_call(function, cudaPointerGetAttributes(&attributes, pointer));
  return attributes;
}

// Whether the current device can access memory at exactly this address. Another GPU's memory and,
// on some systems, registered memory have no device address or a different one. Pageable memory
// does not count even where the driver can page it in, since a program that relies on that is not
// portable.
inline bool gpu_can_reach(char const* function, void const* pointer) {
  auto attributes = query_pointer(function, pointer);
  if (attributes.type == cudaMemoryTypeUnregistered) return false;
  if (attributes.devicePointer == nullptr) {
    ensure_context(function);  // a thread without a context also gets null
    attributes = query_pointer(function, pointer);
  }
  return attributes.devicePointer == pointer;
}

// Checks the `bytes` bytes from `data` on, which a view of T in Space is about to cover.
template <class T, class Space>
void require_memory(char const* function, T* data, index_t bytes) {
  if (bytes == 0) return;
  if (data == nullptr) refuse(function, "the pointer is null, but the view is not empty");
  if (int const past = misalignment(data, align_of<T>); past != 0) {
    refuse(function, "the pointer lies ", past, " bytes past the element type's alignment of ",
           alignof(T));
  }
  if constexpr (std::is_same_v<Space, device>) {
    if (!gpu_can_reach(function, data)) {
      refuse(function, "the GPU cannot reach this pointer; wrap host memory in a fw::host view, ",
             "and fw::upload it; for another GPU's memory, call cudaSetDevice first");
    }
    if (bytes > bytes_allocated_from(data) ||
        !gpu_can_reach(function, detail::as_bytes(data) + (bytes - 1))) {
      refuse(function, "the GPU cannot reach the last of the view's ", bytes,
             " bytes; the view is larger than its allocation");
    }
  }
}

// Checks the pitch of `count` rows or layers of `bytes` bytes each. Returns the bytes from the
// start of the first to the end of the last.
template <class T>
index_t require_pitch(char const* function, char const* name, index_t pitch, index_t count,
                      index_t bytes) {
  if (pitch % align_of<T> != 0) {
    refuse(function, "the ", name, " is ", pitch,
           " bytes, but must be a multiple of the element type's alignment, ", alignof(T));
  }
  index_t const padded_bytes = require_bytes(function, count, pitch);
  return count == 0 || bytes == 0 ? 0 : padded_bytes - (pitch - bytes);
}

// The same for the rows of `shape`, which also must not overlap.
template <class T>
index_t require_rows(char const* function, char const* name, index_t pitch, shape2 shape) {
  index_t const row_bytes = require_bytes(function, shape.cols, sizeof(T));
  if (pitch < 0) {
    refuse(function, "the ", name, " is ", pitch, " bytes, but cannot be negative; wrap the rows ",
           "from the lowest address on, which turns them upside down");
  }
  if (pitch < row_bytes) {
    refuse(function, "the ", name, " is ", pitch, " bytes, but a row of ", shape.cols,
           " elements takes ", row_bytes, "; a pitch counts bytes, not elements");
  }
  return require_pitch<T>(function, name, pitch, shape.rows, row_bytes);
}

template <class T, class Space>
void validate_view(T* data, index_t size) {
  require_size("view1d", size);
  require_memory<T, Space>("view1d", data, require_bytes("view1d", size, sizeof(T)));
}

template <class T, class Space>
void validate_view(T* data, shape2 shape, index_t pitch) {
  require_shape("view2d", shape);
  require_memory<T, Space>("view2d", data, require_rows<T>("view2d", "pitch", pitch, shape));
}

template <class T, class Space>
void validate_view(T* data, shape3 shape, index_t pitch, index_t layer_pitch) {
  require_shape("view3d", shape);
  index_t const layer_bytes = require_rows<T>("view3d", "row pitch", pitch, face(shape));
  if (layer_pitch < 0) {
    refuse("view3d", "the layer pitch is ", layer_pitch, " bytes, but cannot be negative");
  }
  if (layer_pitch < layer_bytes) {
    refuse("view3d", "the layer pitch is ", layer_pitch, " bytes, but a layer of ", shape.rows,
           " rows, ", pitch, " bytes apart, takes ", layer_bytes,
           layer_pitch < pitch ? "; the row pitch comes first, and both count bytes"
                               : "; a pitch counts bytes, not rows or elements");
  }
  require_memory<T, Space>(
      "view3d", data,
      require_pitch<T>("view3d", "layer pitch", layer_pitch, shape.layers, layer_bytes));
}

template <class... Values>
[[noreturn]] void throw_formatted(char const* format, Values... values) {
  char text[256];
  std::snprintf(text, sizeof text, format, values...);
  std::string line = text;
  line.pop_back();  // the newline that stop() needs
  throw invalid_argument(line);
}

// Throws if a T cannot hold `value`, the caller's argument `name`.
template <class T, class Value>
void require_holds([[maybe_unused]] char const* function, [[maybe_unused]] char const* name,
                   [[maybe_unused]] Value const& value) {
  if constexpr (std::is_enum_v<Value>) {
    detail::require_holds<T>(function, name, static_cast<std::underlying_type_t<Value>>(value));
  } else if constexpr (integer<T> && integer<Value>) {
    if (detail::holds<T>(value)) return;
    refuse(function, "'", name, "' is ", value, ", but its type holds only ", lowest<T>, " to ",
           highest<T>, "; give a value in that range, or cast a bit pattern to the type");
  } else if constexpr (is_floating<T> && narrows<Value, T>) {
    if (detail::holds<T>(value)) return;
    refuse(function, "'", name, "' is ", static_cast<double>(detail::as_builtin(value)),
           ", but its type holds only numbers below ", overflow_threshold<T>);
  }
}

// Checks the value that `fill` or `make_array` is given for elements of T. Besides a number that T
// holds, it may be a bit pattern. A value that is not an integer is converted where it is stored.
template <class T, class Value>
auto fill_value(char const* function, char const* name, Value const& value) {
  if constexpr (integer<T> && integer_value<Value>) {
    if (!detail::is_bit_pattern<T>(value)) detail::require_holds<T>(function, name, value);
    return static_cast<T>(value);
  } else {
    detail::require_holds<T>(function, name, value);
    return value;
  }
}

}  // namespace furrow::detail
