// What every public function does around its work: an NVTX range, and the order of its arrays.
#pragma once

#include <furrow/core/detail/memory_block.hpp>
#include <furrow/kernel/count_check.hpp>
#include <furrow/kernel/public_call.hpp>
#include <furrow/view/detail/sampler_mark.hpp>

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
class traced : public Call, nvtx_range {
 public:
  template <class Ex, class... Args>
  traced(char const* function, [[maybe_unused]] Ex const& ex, [[maybe_unused]] Args const&... args)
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
