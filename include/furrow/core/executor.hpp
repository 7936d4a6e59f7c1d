// Where work runs, and which memory it may use.
#pragma once

#include <cuda_runtime_api.h>

#include <concepts>
#include <cstddef>
#include <furrow/core/error.hpp>

namespace furrow {

/// Memory that the GPU can reach: device, managed or pinned.
struct device {};
/// Memory that the CPU can reach.
struct host {};

/// A user's own source of device memory. It outlives the arrays made on it.
class memory_resource {
 public:
  virtual ~memory_resource() = default;

  /// Returns memory aligned as cudaMalloc's is, usable in `stream`'s order; or throws.
  virtual void* allocate(std::size_t bytes, cudaStream_t stream) = 0;
  /// Takes memory back, which work already queued on `stream` may still use.
  virtual void deallocate(void* pointer, std::size_t bytes, cudaStream_t stream) = 0;
};

/// Runs calls at once on host memory, in parallel under OpenMP. Never touches the CUDA driver.
class cpu {
 public:
  using space = host;

  void wait() const noexcept {}
  [[nodiscard]] cudaStream_t stream() const noexcept { return nullptr; }
};

class gpu;

namespace detail {

inline int device_of(gpu const& ex) noexcept;
inline memory_resource* resource_of(gpu const& ex) noexcept;
inline void wait(char const* function, gpu const& ex);
inline void wait(char const* /*function*/, cpu /*ex*/) {}

inline int device_attribute(char const* function, int device_id, cudaDeviceAttr which) {
  int value = 0;
  check_call(function, cudaDeviceGetAttribute(&value, which, device_id));
  return value;
}

// Makes a device current until the end of the scope.
class device_scope {
 public:
  device_scope(char const* function, int wanted) {
    int current = 0;
    check_call(function, cudaGetDevice(&current));
    if (current == wanted) return;
    check_call(function, cudaSetDevice(wanted));
    previous_ = current;
  }
  device_scope(device_scope const&) = delete;
  device_scope& operator=(device_scope const&) = delete;
  ~device_scope() {
    if (previous_ >= 0) dismiss(cudaSetDevice(previous_));
  }

 private:
  int previous_ = -1;
};

}  // namespace detail

/// Queues calls on a stream of the device that is current when it is made.
///
/// Cheap to copy, and owns nothing. Making one throws cuda_error where there is no GPU.
class gpu {
 public:
  using space = device;

  gpu() : gpu(cudaStream_t{}) {}
  explicit gpu(cudaStream_t stream) : stream_(stream) {
    detail::check_call("gpu", cudaGetDevice(&device_));
  }
  /// Takes all arrays from `resource`, and all scratch memory except during a graph capture.
  gpu(cudaStream_t stream, memory_resource& resource) : gpu(stream) { resource_ = &resource; }

  /// Whether this process can use a GPU, and the current one has compute capability 7.5 or more.
  [[nodiscard]] static bool available() noexcept {
    int id = 0;
    int major = 0;
    int minor = 0;
    return detail::succeeded(cudaGetDevice(&id)) &&
           detail::succeeded(
               cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, id)) &&
           detail::succeeded(
               cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, id)) &&
           10 * major + minor >= 75;
  }

  /// Returns when the stream's work is done. Throws cuda_error if any of it failed.
  void wait() const { detail::wait("gpu::wait", *this); }

  [[nodiscard]] cudaStream_t stream() const noexcept { return stream_; }

 private:
  friend int detail::device_of(gpu const& ex) noexcept;
  friend memory_resource* detail::resource_of(gpu const& ex) noexcept;

  cudaStream_t stream_;
  memory_resource* resource_ = nullptr;
  int device_ = 0;
};

inline int detail::device_of(gpu const& ex) noexcept { return ex.device_; }
inline memory_resource* detail::resource_of(gpu const& ex) noexcept { return ex.resource_; }

inline void detail::wait(char const* function, gpu const& ex) {
  device_scope const scope(function, device_of(ex));
  check_call(function, cudaStreamSynchronize(ex.stream()));
}

template <class Ex>
concept executor = std::same_as<Ex, cpu> || std::same_as<Ex, gpu>;

}  // namespace furrow
