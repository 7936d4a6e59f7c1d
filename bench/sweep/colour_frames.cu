#include "sweep/ladders.cuh"

namespace bench::sweep_colour_frames_workloads {
namespace {

void add_workloads() {
  add_ladders<u8x3>();
  add_ladders<u8x4>();
  add_ladders<u16x3>();
  add_ladders<f32x4>();
}

registration const workloads{add_workloads};

}  // namespace
}  // namespace bench::sweep_colour_frames_workloads
