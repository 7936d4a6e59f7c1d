// call_scope: what every public function does before and after its work.
#pragma once

#include <furrow/core/sampler.hpp>
#include <furrow/expr/projection.hpp>
#include <furrow/expr/source_of.hpp>
#include <furrow/runtime/buffer.hpp>
#include <furrow/runtime/enqueue.hpp>
#include <span>

#ifdef __CUDACC__
#include <furrow/engine/walk_kernels.cuh>
#endif

#ifdef FURROW_NVTX
#include <nvtx3/nvToolsExt.h>
#endif

namespace furrow::detail::inline FURROW_MODE {

// A counted input whose count exceeds its capacity has lost items, so the call is refused, unless
// the input is marked as truncated.
inline void require_count_fits(char const* /*function*/, cpu /*ex*/, extent const& over) {
  detail::require(!over.has_overflowed(), FURROW_COUNT_MESSAGE, *over.limit, over.bound.cols);
}

#ifdef __CUDACC__
FURROW_DEFINE_CALL(check_count);

struct check_count {
  extent over;

  __device__ void operator()(index_t /*thread*/) const { count_fits(over); }
};

// On a GPU the call's own kernels check the count. With a capacity of 0 it may launch none, so this
// launches one. A template, so that only files which need that kernel get it.
template <class Check = check_count>
void require_count_fits(char const* function, gpu const& ex, extent const& over) {
  if (over.bound.cols == 0)
    detail::enqueue_for_each(check_count_call{{function}}, ex, 1, Check{over});
}
#else
inline void require_count_fits(char const* /*function*/, gpu const& /*ex*/,
                               extent const& /*over*/) {}
#endif

#ifdef FURROW_NVTX
class nvtx_range : immovable {
 public:
  explicit nvtx_range(char const* name) {
    nvtxEventAttributes_t event{};
    event.version = NVTX_VERSION;
    event.size = sizeof event;
    event.messageType = NVTX_MESSAGE_TYPE_ASCII;
    event.message.ascii = name;
    nvtxDomainRangePushEx(domain(), &event);
  }
  ~nvtx_range() { nvtxDomainRangePop(domain()); }

 private:
  static nvtxDomainHandle_t domain() {
    static auto* const handle = nvtxDomainCreateA("furrow");
    return handle;
  }
};
#else
struct nvtx_range {
  explicit nvtx_range(char const* /*name*/) {}
};
#endif

// Every public function that takes an executor starts by making a call_scope, and keeps it until
// all its work is queued:
//
//   call_scope<transform_call> const call("transform", ex, in, out, f);
//
// Pass it every argument that may be or hold an array, the user's functions included, since they
// may have captured samplers or appenders. The scope
//
//   - opens an NVTX range of that name, if FURROW_NVTX is defined;
//   - on a GPU, orders the call after the earlier work on each array that belongs to another
//     stream, and at its end orders that array's later work and its release after the call;
//   - throws for an array on another GPU, unless `Allowed` is devices::any;
//   - checks the count of each counted argument, by require_count_fits.
//
// It derives from `Call`, a type from FURROW_DEFINE_CALL, so it is the `call` to hand to engines
// and to enqueue. A function that launches no kernels under its own name uses call_scope<>.
template <class Call = public_call, devices Allowed = devices::own>
class call_scope : public Call, nvtx_range {
 public:
  template <class Ex, class... Args>
  call_scope(char const* function, [[maybe_unused]] Ex const& ex,
             [[maybe_unused]] Args const&... args)
      : Call{public_call{function}}, nvtx_range(function) {
    if constexpr (std::is_same_v<Ex, gpu>) (use_arrays(ex, args), ...);
    (check_count(ex, args), ...);
  }

 private:
  template <class X>
  void use_arrays(gpu const& ex, X const& x) {
    auto const use = [&](std::span<memory_block* const> blocks) {
      for (memory_block* block : blocks) arrays_.add(this->name, ex, block, Allowed);
    };
    use(detail::owners_of(x).blocks);
    detail::for_each_mark(x, [&](capture_mark const& mark) { use(arrays_after(mark)); });
    auto const use_stages = [&](auto const& from) {
      detail::for_each_stage(from, [&](auto const& stage) { use(stage.arrays); });
    };
    if constexpr (is_lazy<X> && !has_sink<X> && rank<X> >= 2) {
      use_stages(detail::source_of_view<false>(x));
    } else if constexpr (requires { detail::image_of(x); }) {
      use_stages(detail::image_of(x).pixels);
    } else if constexpr (requires { unstepped(x); }) {
      use_arrays(ex, unstepped(x));
    }
  }

  template <class Ex, class X>
  void check_count([[maybe_unused]] Ex const& ex, [[maybe_unused]] X const& x) const {
    if constexpr (is_counted<X>) detail::require_count_fits(this->name, ex, x.positions());
  }

  array_uses arrays_;
};

}  // namespace furrow::detail::inline FURROW_MODE
