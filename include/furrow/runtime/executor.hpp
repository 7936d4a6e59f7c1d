// Executors, which say where a call runs and which memory it may use, and the wrappers of CUDA's
// streams, events and per-thread state.
#pragma once

#include <furrow/core/checks.hpp>
#include <furrow/runtime/error.hpp>
#include <memory>

namespace furrow {

/// A non-blocking CUDA stream of the current device. It is destroyed once all its copies, and all
/// the executors and arrays that were made on it, are gone.
class stream {
 public:
  /// Throws cuda_error where there is no GPU.
  stream() {
    cudaStream_t made = nullptr;
    detail::check_call("stream", cudaGetDevice(&device_));
    detail::check_call("stream", cudaStreamCreateWithFlags(&made, cudaStreamNonBlocking));
    handle_.reset(made, [](cudaStream_t owned) { detail::dismiss(cudaStreamDestroy(owned)); });
  }

  // There is no move, so that a stream is never empty.
  stream(stream const&) = default;
  stream& operator=(stream const&) = default;

  /// For the CUDA runtime and other libraries, which must not destroy it.
  [[nodiscard]] cudaStream_t get() const noexcept { return handle_.get(); }

 private:
  friend class gpu;

  std::shared_ptr<CUstream_st> handle_;
  int device_ = 0;
};

/// A user's own allocator of device memory. It must outlive the arrays that are made on it.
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
inline bool is_borrowed(gpu const& ex) noexcept;
inline gpu on_legacy_stream(gpu ex) noexcept;
inline void wait(char const* function, gpu const& ex);
inline void wait(char const* /*function*/, cpu /*ex*/) {}

// A base that makes a class neither copyable nor movable.
struct immovable {
  immovable() = default;
  immovable(immovable const&) = delete;
  immovable& operator=(immovable const&) = delete;
};

// The process's one T, created on first use. It is never destroyed, since the destructors of static
// objects and CUDA's callbacks may still use it at exit.
template <class T>
T& singleton() {
  static auto* const instance = new T;
  return *instance;
}

inline int device_attribute(char const* function, int device_id, cudaDeviceAttr which) {
  int value = 0;
  check_call(function, cudaDeviceGetAttribute(&value, which, device_id));
  return value;
}

inline int device_count(char const* function) {
  int count = 0;
  check_call(function, cudaGetDeviceCount(&count));
  return count;
}

// Makes a device current until the end of the scope.
class device_scope : immovable {
 public:
  device_scope(char const* function, int wanted) {
    int current = 0;
    check_call(function, cudaGetDevice(&current));
    if (current == wanted) return;
    check_call(function, cudaSetDevice(wanted));
    previous_ = current;
  }
  ~device_scope() {
    if (previous_ >= 0) dismiss(cudaSetDevice(previous_));
  }

 private:
  int previous_ = -1;
};

// Puts this thread in relaxed capture mode until the end of the scope. While any thread captures a
// graph in global mode, CUDA otherwise fails every other thread's allocations and synchronizations,
// and invalidates the capture, even though their streams are no part of it.
class relaxed_capture_scope : immovable {
 public:
  relaxed_capture_scope() { dismiss(cudaThreadExchangeStreamCaptureMode(&mode_)); }
  ~relaxed_capture_scope() { dismiss(cudaThreadExchangeStreamCaptureMode(&mode_)); }

 private:
  cudaStreamCaptureMode mode_ = cudaStreamCaptureModeRelaxed;
};

}  // namespace detail

/// Queues calls on a stream. Cheap to copy. Making one throws cuda_error where there is no GPU.
///
/// An array that was made on another stream may be passed to its calls. Each call is then ordered
/// after the array's earlier work, and before its later work and its release. A view is not
/// ordered: that is left to the caller.
class gpu {
 public:
  using space = device;

  // These three are always inlined, since which stream is the default depends on how the caller's
  // file is compiled.

  /// The default stream of the current device.
  FURROW_INLINED gpu() : gpu(cudaStream_t{}) {}

  /// Borrows a stream of the current device, which has to outlive the arrays that are made on it.
  FURROW_INLINED explicit gpu(cudaStream_t borrowed) : stream_(borrowed) {
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
    if (borrowed == nullptr) stream_ = cudaStreamPerThread;
#endif
    detail::check_call("gpu", cudaGetDevice(&device_));
  }

  /// Takes all arrays from `resource`, and all scratch memory except during a graph capture.
  FURROW_INLINED gpu(cudaStream_t borrowed, memory_resource& resource) : gpu(borrowed) {
    resource_ = &resource;
  }

  /// Shares a stream, on that stream's device. The executor and its arrays keep it alive.
  explicit gpu(furrow::stream const& shared)
      : stream_(shared.get()), owner_(shared.handle_), device_(shared.device_) {}

  gpu(furrow::stream const& shared, memory_resource& resource) : gpu(shared) {
    resource_ = &resource;
  }

  // There is no move, so that a moved-from executor still has its stream.
  gpu(gpu const&) = default;
  gpu& operator=(gpu const&) = default;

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
  friend bool detail::is_borrowed(gpu const& ex) noexcept;
  friend gpu detail::on_legacy_stream(gpu ex) noexcept;

  cudaStream_t stream_;
  std::shared_ptr<CUstream_st> owner_;
  memory_resource* resource_ = nullptr;
  int device_ = 0;
};

namespace detail {

inline int device_of(gpu const& ex) noexcept { return ex.device_; }
inline memory_resource* resource_of(gpu const& ex) noexcept { return ex.resource_; }

// The stream handle to pass to CUDA. It is never null, since null means a different stream in a
// file that is compiled for per-thread default streams.
inline cudaStream_t stream_of(gpu const& ex) noexcept {
  return ex.stream() == nullptr ? cudaStreamLegacy : ex.stream();
}

inline bool same_stream(gpu const& a, gpu const& b) noexcept {
  return stream_of(a) == stream_of(b) && device_of(a) == device_of(b);
}

// Whether the user owns the stream, and so may destroy it while a copy of the executor lives on.
inline bool is_borrowed(gpu const& ex) noexcept {
  return !ex.owner_ && stream_of(ex) != cudaStreamLegacy;
}

inline gpu on_legacy_stream(gpu ex) noexcept {
  ex.stream_ = cudaStreamLegacy;
  return ex;
}

inline void wait(char const* function, gpu const& ex) {
  device_scope const scope(function, device_of(ex));
  relaxed_capture_scope const relaxed;
  check_call(function, cudaStreamSynchronize(stream_of(ex)));
}

// An owned CUDA event, for ordering one stream's work after another's.
class event {
 public:
  // Records the event after the work that is now queued on the executor's stream.
  void record(char const* function, gpu const& ex) {
    device_scope const scope(function, device_of(ex));
    if (!handle_ || device_ != device_of(ex)) {
      cudaEvent_t made = nullptr;
      check_call(function, cudaEventCreateWithFlags(&made, cudaEventDisableTiming));
      handle_.reset(made);
      device_ = device_of(ex);
    }
    check_call(function, cudaEventRecord(handle_.get(), stream_of(ex)));
  }

  // Makes the executor's later work wait for the event, if it has been recorded.
  void precede(char const* function, gpu const& ex) const {
    if (!handle_) return;
    device_scope const scope(function, device_of(ex));
    check_call(function, cudaStreamWaitEvent(stream_of(ex), handle_.get()));
  }

  // Blocks the host until the event has completed, if it has been recorded.
  void wait(char const* function) const {
    if (!handle_) return;
    relaxed_capture_scope const relaxed;
    check_call(function, cudaEventSynchronize(handle_.get()));
  }

 private:
  struct destroy {
    void operator()(cudaEvent_t owned) const { dismiss(cudaEventDestroy(owned)); }
  };

  std::unique_ptr<CUevent_st, destroy> handle_;
  int device_ = 0;
};

}  // namespace detail

template <class Ex>
concept executor = std::same_as<Ex, cpu> || std::same_as<Ex, gpu>;

}  // namespace furrow
