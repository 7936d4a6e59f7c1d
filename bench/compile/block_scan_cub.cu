#include <cub/block/block_scan.cuh>

__global__ void scan_rows(float* rows) {
  using block_scan = cub::BlockScan<float, 256>;
  __shared__ block_scan::TempStorage storage;
  float& mine = rows[blockIdx.x * 256 + threadIdx.x];
  block_scan(storage).InclusiveSum(mine, mine);
}
