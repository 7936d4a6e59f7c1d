#pragma once

#include <furrow/core.hpp>

#include <iostream>
#include <stdexcept>

#include "options.hpp"
#include "program.hpp"

namespace examples {

enum class processor { any, cpu, gpu };

/// Takes --cpu or --gpu from the command line.
inline processor take_processor(options& given) {
  bool const cpu = given.flag("--cpu");
  bool const gpu = given.flag("--gpu");
  if (cpu && gpu) throw std::invalid_argument{"give --cpu or --gpu, not both"};
  if (cpu) return processor::cpu;
  return gpu ? processor::gpu : processor::any;
}

/// Calls body(ex) with the executor asked for, and says which it is. `any` prefers the GPU.
template <class Body>
void with_executor(processor wanted, Body body) {
  if (wanted != processor::cpu && furrow::gpu::available()) {
    // A stream of its own, since the default stream cannot be captured in a graph.
    furrow::stream const stream;
    std::cout << "executor: gpu\n";
    body(furrow::gpu{stream});
    return;
  }
  if (wanted == processor::gpu) {
    throw std::runtime_error{"--gpu was given, but there is no usable GPU; --cpu runs without one"};
  }
  if (wanted == processor::any) std::cout << "No GPU was found, so this runs on the CPU.\n";
  std::cout << "executor: cpu\n";
  body(furrow::cpu{});
}

/// The whole of main() for a program whose only options are --cpu and --gpu.
template <class Body>
int run_with_executor(int argc, char const* const* argv, Body body) {
  return run(argc, argv, "[--cpu | --gpu]", [&](options& given) {
    processor const wanted = take_processor(given);
    given.finish();
    with_executor(wanted, body);
  });
}

}  // namespace examples
