// A counted input whose total is beyond its room has lost items. Unless it is truncated, the call
// that takes it is refused.
#pragma once

#include <furrow/expr/composite_views.hpp>
#include <furrow/expr/projection.hpp>
#include <furrow/runtime/buffer.hpp>
#include <furrow/runtime/enqueue.hpp>
#include <furrow/runtime/owners.hpp>

#ifdef __CUDACC__
#include <furrow/engine/walk_kernels.cuh>
#endif

namespace furrow::detail::inline FURROW_MODE {

inline void require_count_fits(char const* /*function*/, cpu /*ex*/, extent const& over) {
  detail::require(!over.has_overflowed(), FURROW_COUNT_MESSAGE, *over.limit, over.bound.cols);
}

#ifdef __CUDACC__

FURROW_DEFINE_CALL(check_count);

struct check_count {
  extent over;

  __device__ void operator()(index_t /*thread*/) const { count_fits(over); }
};

// With no room for any item, the call may launch no kernel of its own that would check the count.
template <class Check = check_count>
void require_count_fits(char const* function, gpu const& ex, extent const& over) {
  if (over.bound.cols == 0)
    detail::enqueue_for_each(check_count_call{{function}}, ex, 1, Check{over});
}
#else

inline void require_count_fits(char const* /*function*/, gpu const& /*ex*/,
                               extent const& /*over*/) {}

#endif

}  // namespace furrow::detail::inline FURROW_MODE

// What every public function does around its work: an NVTX range, and the order of its arrays.

#ifdef __CUDACC__
#include <furrow/engine/walk_kernels.cuh>
#endif

#ifdef FURROW_NVTX
#include <nvtx3/nvToolsExt.h>
#endif

namespace furrow::detail::inline FURROW_MODE {

#ifdef FURROW_NVTX
class nvtx_range {
 public:
  explicit nvtx_range(char const* name) {
    nvtxEventAttributes_t event{};
    event.version = NVTX_VERSION;
    event.size = sizeof event;
    event.messageType = NVTX_MESSAGE_TYPE_ASCII;
    event.message.ascii = name;
    nvtxDomainRangePushEx(domain(), &event);
  }
  nvtx_range(nvtx_range const&) = delete;
  nvtx_range& operator=(nvtx_range const&) = delete;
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

// A call under way. Every public function that takes an executor starts by making one, of all its
// arguments that may be or hold arrays. On a GPU, its work is then ordered against their streams.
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
    detail::for_each_held_sampler(x,
                                  [&](sampler_mark const& mark) { use(mark.ask->arrays(mark)); });
  }

  template <class Ex, class X>
  void check_count([[maybe_unused]] Ex const& ex, [[maybe_unused]] X const& x) const {
    if constexpr (is_counted<X>) detail::require_count_fits(this->name, ex, x.positions());
  }

  array_uses arrays_;
};

}  // namespace furrow::detail::inline FURROW_MODE
