#include <furrow/device.cuh>

__global__ void scan_rows(fw::view2d<float> rows) {
  fw::view1d<float> const mine = rows.row(blockIdx.x);
  fw::inclusive_scan(fw::block{}, mine, mine, [](float a, float b) { return a + b; });
}
