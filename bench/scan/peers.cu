#include "scan/peers.cuh"

#include <cub/device/device_run_length_encode.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>
#include <cuda/std/functional>

namespace bench {

template <class T, class Sum>
void cub_exclusive_sum(plane<T> in, plane<Sum> out, scratch temporary) {
  check(cub::DeviceScan::ExclusiveScan(temporary.data, temporary.bytes, in.data, out.data,
                                       cuda::std::plus<>{}, Sum{0}, static_cast<int>(in.size()),
                                       stream()));
}

template <class T>
void cub_unique(plane<T> in, plane<T> out, plane<index_t> total, scratch temporary) {
  check(cub::DeviceSelect::Unique(temporary.data, temporary.bytes, in.data, out.data, total.data,
                                  in.size(), stream()));
}

template <class T>
void cub_run_lengths(plane<T> in, plane<T> values, plane<u32> lengths, plane<index_t> total,
                     scratch temporary) {
  check(cub::DeviceRunLengthEncode::Encode(temporary.data, temporary.bytes, in.data, values.data,
                                           lengths.data, total.data, static_cast<int>(in.size()),
                                           stream()));
}

template void cub_exclusive_sum(plane<u32>, plane<u32>, scratch);
template void cub_exclusive_sum(plane<f32>, plane<f32>, scratch);
template void cub_exclusive_sum(plane<u8>, plane<u32>, scratch);
template void cub_exclusive_sum(plane<u64>, plane<u64>, scratch);
template void cub_unique(plane<u8>, plane<u8>, plane<index_t>, scratch);
template void cub_unique(plane<u32>, plane<u32>, plane<index_t>, scratch);
template void cub_run_lengths(plane<u8>, plane<u8>, plane<u32>, plane<index_t>, scratch);
template void cub_run_lengths(plane<u32>, plane<u32>, plane<u32>, plane<index_t>, scratch);

}  // namespace bench
