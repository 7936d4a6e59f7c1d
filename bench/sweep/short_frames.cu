#include "sweep/ladders.cuh"

namespace bench::sweep_short_frames_workloads {
namespace {

void add_workloads() {
  add_ladders<u16>();
  add_ladders<f16>();
}

registration const workloads{add_workloads};

}  // namespace
}  // namespace bench::sweep_short_frames_workloads
