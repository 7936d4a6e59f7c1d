// `tabulate` of a function that reads a captured sampler pixel by pixel.
#include "own/neighbours.cuh"

namespace bench::own_tabulate_workloads {
namespace {

using namespace own_neighbours;

void add_workloads() {
  for_each_window([]<class W>(W /*window*/, char const* size) {
    add_way<W>(size, "tabulate", [](fw::gpu const& ex, auto const& src, auto out) {
      fw::tabulate(ex, out, read_by_read<W>{src});
    });
  });
}

registration const workloads{add_workloads};

}  // namespace
}  // namespace bench::own_tabulate_workloads
