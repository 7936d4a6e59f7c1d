// An owned CUDA event, for ordering one stream's work after another's.
#pragma once

#include <cuda_runtime_api.h>

#include <furrow/core/executor.hpp>
#include <memory>

namespace furrow::detail {

class event {
 public:
  // Marks the end of the work that is now queued on the executor's stream.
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

  // Makes the executor's later work wait for the mark, if there is one.
  void precede(char const* function, gpu const& ex) const {
    if (!handle_) return;
    device_scope const scope(function, device_of(ex));
    check_call(function, cudaStreamWaitEvent(stream_of(ex), handle_.get()));
  }

  // Makes the host wait for it.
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

}  // namespace furrow::detail
