// The host's side of the chain kernel: tells the planner what it can do, and launches its programs.
#pragma once

#include <furrow/engine/chain/graph.hpp>
#include <furrow/engine/chain/kernel.cuh>
#include <map>

namespace furrow::detail::inline FURROW_MODE {

// The bytes per SM and clock. They are remembered, since the driver is slow to give clock rates.
inline double nominal_bandwidth(char const* function, int device) {
  thread_local std::map<int, double> known;
  if (!known.contains(device)) {
    auto const of = [&](cudaDeviceAttr which) {
      return static_cast<double>(device_attribute(function, device, which));
    };
    known[device] = 2 * of(cudaDevAttrMemoryClockRate) * of(cudaDevAttrGlobalMemoryBusWidth) / 8 /
                    max(of(cudaDevAttrClockRate), 1.0) / of(cudaDevAttrMultiProcessorCount);
  }
  return known[device];
}

// Launches the passes of one call. It must stay where it is while they are planned.
template <class Call, int Rank, chain_capacity Room, class Sink, class Last, class InlinedLast,
          class... Steps>
class chain_kernel_launcher : public chain_launcher, immovable {
 public:
  chain_kernel_launcher(Call const& call, gpu const& ex, Sink const& sink)
      : chain_launcher{limits_on(call, ex), kinds, this, launch_program},
        call_(call),
        ex_(ex),
        sink_(sink) {}

 private:
  using body = chain_kernel<Rank, Room, Sink, Last, InlinedLast, Steps...>;

  static chain_limits limits_on(Call const& call, gpu const& ex) {
    thread_local std::map<int, int> registers;
    int const device = device_of(ex);
    if (!registers.contains(device)) {
      registers[device] = attributes_of(call.name, ex, Call::template kernel<body>()).numRegs;
    }
    return {body::width,
            body::unit,
            body::blocks_per_sm,
            Room.steps,
            Room.argument_bytes,
            registers[device] <= tuning::max_lean_registers,
            limits_of(call.name, ex),
            modelled_bandwidth(nominal_bandwidth(call.name, device))};
  }

  static void launch_program(void const* context, chain_program const& program) {
    auto const& self = *static_cast<chain_kernel_launcher const*>(context);
    chain_layout const& layout = program.layout;
    body made{self.sink_, layout.header, {}, layout.steps.back(), {}};
    std::ranges::copy(layout.steps, made.steps);
    std::ranges::copy(program.arguments, made.arguments);
    shape2 const tiles{1, layout.tiles};
    made.last.memory.data != nullptr
        ? detail::enqueue(self.call_, self.ex_, made, tiles, layout.shared_bytes)
        : detail::enqueue_into_sink(self.call_, self.ex_, made, tiles, layout.shared_bytes);
  }

  static constexpr void const* kinds[] = {&type_tag<Steps>..., &type_tag<Last>,
                                          &type_tag<InlinedLast>};

  Call call_;
  gpu const& ex_;
  Sink const& sink_;
};

}  // namespace furrow::detail::inline FURROW_MODE
