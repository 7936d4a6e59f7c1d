// The exceptions that furrow throws, their messages, and the checks of CUDA statuses and of sizes.
//
// Throughout the library, a parameter `function` is the name of the public function that the user
// called. Every error message starts with it.
#pragma once

#include <cuda_runtime_api.h>

#include <furrow/core/index.hpp>
#include <source_location>
#include <stdexcept>
#include <string>

namespace furrow {

/// The base of every exception that furrow throws.
class error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// An argument was refused. Nothing has been written.
class invalid_argument : public error {
 public:
  using error::error;
};

/// A CUDA runtime call failed.
class cuda_error : public error {
 public:
  cuda_error(std::string const& message, cudaError_t code) : error(message), code_(code) {}

  [[nodiscard]] cudaError_t code() const noexcept { return code_; }

 private:
  cudaError_t code_;
};

/// An allocation failed, on the device or on the host. The library stays usable.
class out_of_memory : public cuda_error {
 public:
  explicit out_of_memory(std::string const& message)
      : cuda_error(message, cudaErrorMemoryAllocation) {}
};

/// A compaction kept more items than its output holds. The input is as it was, and an output that
/// lies apart from it holds the first of them.
class output_too_small : public error {
 public:
  output_too_small(std::string const& message, index_t needed) : error(message), needed_(needed) {}

  /// The size that the output named in the message must have.
  [[nodiscard]] index_t needed() const noexcept { return needed_; }

 private:
  index_t needed_;
};

namespace detail {

FURROW_COLD inline std::string to_text(char const* text) { return text; }
FURROW_COLD inline std::string to_text(std::string const& text) { return text; }
FURROW_COLD std::string to_text(std::integral auto value) { return std::to_string(value); }
FURROW_COLD inline std::string to_text(double value) {
  char text[32];
  std::snprintf(text, sizeof text, "%g", value);
  return text;
}
FURROW_COLD inline std::string to_text(shape2 shape) {
  return to_text(shape.rows) + "x" + to_text(shape.cols);
}
FURROW_COLD inline std::string to_text(shape3 shape) {
  return to_text(shape.layers) + "x" + to_text(face(shape));
}
FURROW_COLD inline std::string to_text(index2 at) {
  return "(row " + to_text(at.row) + ", col " + to_text(at.col) + ")";
}
FURROW_COLD inline std::string to_text(index3 at) {
  return "(layer " + to_text(at.layer) + ", row " + to_text(at.row) + ", col " + to_text(at.col) +
         ")";
}

// The legend that follows a shape in a message.
constexpr char const* axes_of(shape2 /*shape*/) { return " (rows x cols)"; }
constexpr char const* axes_of(shape3 /*shape*/) { return " (layers x rows x cols)"; }

template <class Part>
FURROW_COLD void append_text(std::string& text, Part const& part) {
  text += detail::to_text(part);
}

// Returns "furrow::function: " followed by the parts. They are passed by value, so that string
// literals of every length share one instantiation.
template <class... Parts>
FURROW_COLD std::string message(char const* function, Parts... parts) {
  std::string text;
  for (char const* start : {"furrow::", function, ": "}) detail::append_text(text, start);
  (detail::append_text(text, parts), ...);
  return text;
}

template <class... Parts>
[[noreturn]] FURROW_COLD void refuse(char const* function, Parts... parts) {
  throw invalid_argument(detail::message(function, parts...));
}

// Clears a failure that furrow has handled from cudaGetLastError. `status` must come from furrow's
// own CUDA call, so that a successful call leaves the user's pending error in place.
inline void dismiss(cudaError_t status) noexcept {
  if (status != cudaSuccess && cudaPeekAtLastError() == status) cudaGetLastError();
}

inline bool succeeded(cudaError_t status) noexcept {
  dismiss(status);
  return status == cudaSuccess;
}

[[noreturn]] FURROW_COLD inline void throw_status(cudaError_t status, std::string text) {
  dismiss(status);
  text.append(cudaGetErrorString(status)).append(" (").append(cudaGetErrorName(status)).append(")");
  if (status == cudaErrorMemoryAllocation) throw out_of_memory(text);
  throw cuda_error(text, status);
}

[[noreturn]] FURROW_COLD inline void throw_call(char const* function, cudaError_t status) {
  throw_status(status, message(function));
}

inline void check_call(char const* function, cudaError_t status) {
  if (status != cudaSuccess) throw_call(function, status);
}

// Runs `work` in a destructor, which cannot report an error. If the stream or the device has
// failed, the next wait reports that.
template <class Work>
void ignoring_errors(Work work) noexcept {
  try {
    work();
  } catch (...) {  // NOLINT(bugprone-empty-catch)
  }
}

inline void require_size(char const* function, index_t size) {
  if (size < 0) refuse(function, "the size is ", size, ", but cannot be negative");
}

// Returns the number of elements. The rows of all layers must fit an index_t even if they are
// empty.
template <class Shape = shape2>
index_t require_shape(char const* function, Shape shape) {
  if (layers_of(shape) < 0 || shape.rows < 0 || shape.cols < 0) {
    refuse(function, "the shape is ", shape, axes_of(shape), ", but cannot be negative");
  }
  index_t count = 0;
  if (__builtin_mul_overflow(layers_of(shape), shape.rows, &count) ||
      __builtin_mul_overflow(count, shape.cols, &count)) {
    refuse(function, "the shape ", shape, axes_of(shape), " has more elements than 64 bits count");
  }
  return count;
}

// Returns count * bytes_each, for arguments that are not negative.
inline index_t require_bytes(char const* function, index_t count, index_t bytes_each) {
  if (bytes_each != 0 && count > INT64_MAX / bytes_each) {
    refuse(function, count, " times ", bytes_each, " bytes overflows 64 bits");
  }
  return count * bytes_each;
}

}  // namespace detail

/// Throws cuda_error, naming the caller's file and line, unless `status` is cudaSuccess.
inline void check(cudaError_t status,
                  std::source_location where = std::source_location::current()) {
  if (status == cudaSuccess) return;
  detail::throw_status(status,
                       detail::message("check", where.file_name(), ":", where.line(), ": "));
}

}  // namespace furrow
