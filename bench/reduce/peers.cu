#include "reduce/peers.cuh"

#include <cub/device/device_histogram.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_segmented_reduce.cuh>
#include <type_traits>

#include "support/iterator.cuh"

namespace bench {
namespace {

struct place_in_row {
  index_t pitch;
  index_t col;

  __host__ __device__ index_t operator()(index_t row) const { return row * pitch + col; }
};

}  // namespace

template <class T, class Sum>
void cub_sum(plane<T> in, plane<Sum> out, scratch temporary) {
  auto const add_up = [&](auto items) {
    check(cub::DeviceReduce::Sum(temporary.data, temporary.bytes, items, out.data,
                                 static_cast<int>(in.size()), stream()));
  };
  // Only this one comes as an image.
  if constexpr (std::is_same_v<T, Sum>) {
    with_iterator(in, add_up);
  } else {
    add_up(in.data);
  }
}

template <class T>
void cub_argmax(plane<T> in, plane<T> value, plane<index_t> index, scratch temporary) {
  check(cub::DeviceReduce::ArgMax(temporary.data, temporary.bytes, in.data, value.data, index.data,
                                  in.size(), stream()));
}

template <class T, class Sum>
void cub_row_sums(plane<T> in, plane<Sum> out, scratch temporary) {
  auto const places = [&](index_t col) {
    return thrust::make_transform_iterator(
        thrust::counting_iterator<index_t>{0},
        place_in_row{static_cast<index_t>(in.pitch / sizeof(T)), col});
  };
  check(cub::DeviceSegmentedReduce::Sum(temporary.data, temporary.bytes, in.data, out.data,
                                        static_cast<int>(in.rows), places(0), places(in.cols),
                                        stream()));
}

void cub_histogram(plane<u8> in, plane<u32> counts, scratch temporary) {
  check(cub::DeviceHistogram::HistogramEven(
      temporary.data, temporary.bytes, in.data, counts.data, 257, 0, 256, static_cast<int>(in.cols),
      static_cast<int>(in.rows), in.rows == 1 ? in.row_bytes() : in.pitch, stream()));
}

template void cub_sum(plane<f32>, plane<f32>, scratch);
template void cub_sum(plane<f32>, plane<double>, scratch);
template void cub_sum(plane<u8>, plane<u64>, scratch);
template void cub_argmax(plane<f32>, plane<f32>, plane<index_t>, scratch);
template void cub_argmax(plane<u8>, plane<u8>, plane<index_t>, scratch);
template void cub_row_sums(plane<f32>, plane<f32>, scratch);
template void cub_row_sums(plane<u8>, plane<u32>, scratch);

}  // namespace bench
