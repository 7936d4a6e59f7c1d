// The list of workloads. A file adds its own like this, in a namespace named after it, since a
// unity build joins it with others:
//
//   void negate(trial& t) {
//     auto const in = reference::random<f32>(t, gibibyte_of<f32>());
//     auto const expected = [=] __device__(index_t row, index_t col) { return -in(row, col); };
//     auto const out = t.output(reference::tabulate<f32>(t, in.shape(), expected));
//     t.moves(in.bytes() + out.bytes());
//     t.time("furrow", [&] { ... });
//     t.time("by hand", [&] { assign_by_hand(out, expected); });
//   }
//
//   void add_workloads() { add("negate/f32", negate); }
//   registration const workloads{add_workloads};
#pragma once

#include <functional>
#include <string>

#include "support/trial.cuh"

namespace bench {

/// Times the contender named "furrow" and its peers. Runs only if the filter selects it.
using workload = std::function<void(trial&)>;

void add(std::string const& name, workload run);

/// How many workloads have thrown or given a wrong result.
int failed_workloads();

/// Adds a file's workloads before main starts.
struct registration {
  explicit registration(void (*add_all)()) { add_all(); }
};

}  // namespace bench
