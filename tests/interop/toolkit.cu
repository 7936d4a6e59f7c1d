// The toolkit's own views: cuda::std::span, cuda::std::mdspan and cudaPitchedPtr.
#include <furrow/interop/pitched_ptr.hpp>
#include <furrow/interop/span.hpp>
#include <vector>

#include "support/cuda.hpp"

namespace interop_toolkit_suite {
namespace {

namespace cudastd = cuda::std;
using extents = cudastd::dextents<int, 2>;

template <class Mdspan>
struct number_through {
  Mdspan items;
  __host__ __device__ void operator()(index_t row, index_t col) const {
    items(row, col) = static_cast<int>(10 * row + col);
  }
};

auto strided(int* data, extents shape, int row_stride, int col_stride) {
  return cudastd::mdspan<int, extents, cudastd::layout_stride>(
      data, {shape, cudastd::array<int, 2>{row_stride, col_stride}});
}

}  // namespace

struct own_accessor : cuda::std::default_accessor<int> {};

TEST_CASE("an mdspan may have any accessor whose handle is a pointer") {
  int items[] = {1, 2, 3, 4, 5, 6};
  using axes = cuda::std::dextents<int, 2>;
  cuda::std::mdspan<int, axes, cuda::std::layout_right, own_accessor> const rows(items, 2, 3);
  CHECK(fw::from_mdspan<fw::host>(rows)(1, 1) == 5);
}

TEST_ON_BOTH("a span and a 1D mdspan are the same elements") {
  using space = typename Ex::space;
  Ex const ex;
  auto items = fw::make_array<int>(ex, 5);
  fw::fill(ex, fw::from_span<space>(fw::to_span(items).subspan(1, 2)), 7);
  fw::fill(ex, fw::from_mdspan<space>(fw::to_mdspan(items.sub(4, 1))), 9);
  CHECK(to_vector(ex, items) == std::vector{0, 7, 7, 0, 9});
  static_assert(
      std::is_same_v<decltype(fw::to_span(std::as_const(items))), cudastd::span<int const>>);
}

TEST_ON_BOTH("an mdspan of a pitched sub-view has its elements, and converts back") {
  Ex const ex;
  auto image = fw::make_array<int>(ex, {4, 40});
  auto const part = image.sub({1, 2, 2, 3});
  auto const items = fw::to_mdspan(part);
  fw::for_each(ex, part.shape(), number_through<decltype(fw::to_mdspan(part))>{items});
  CHECK(to_vector(ex, part) == std::vector{0, 1, 2, 10, 11, 12});

  auto const back = fw::from_mdspan<typename Ex::space>(items);
  CHECK(back.data() == part.data());
  CHECK(back.shape() == part.shape());
  CHECK(back.pitch() == part.pitch());
  CHECK(fw::from_mdspan<typename Ex::space>(fw::to_mdspan(image.sub({0, 0, 3, 0}))).empty());
}

TEST_CASE("an mdspan is taken by its strides, whatever its layout") {
  int items[12] = {};
  auto const dense = fw::from_mdspan<fw::host>(cudastd::mdspan<int, extents>(items, 3, 4));
  CHECK(&dense(2, 1) == items + 9);

  using column_major = cudastd::mdspan<int, extents, cudastd::layout_left>;
  CHECK_REFUSED("lie 12 bytes apart", fw::from_mdspan<fw::host>(column_major(items, 3, 4)));
  CHECK(&fw::from_mdspan<fw::host>(column_major(items, 3, 1))(2, 0) == items + 2);
  CHECK(&fw::from_mdspan<fw::host>(column_major(items, 1, 4))(0, 3) == items + 3);
  CHECK_REFUSED("lie 8 bytes apart",
                fw::from_mdspan<fw::host>(strided(items, extents{2, 3}, 6, 2)));

  auto colours = fw::make_array<uchar3>(fw::cpu{}, {2, 30});
  CHECK_REFUSED("multiple of 3", fw::to_mdspan(colours));
  CHECK(fw::to_mdspan(colours.sub({1, 0, 1, 30})).extent(1) == 30);
}

TEST_CASE("an mdspan of rank 3 is a view3d, and the other way round") {
  using layers = cudastd::dextents<int, 3>;
  int items[60] = {};
  auto const dense = fw::from_mdspan<fw::host>(cudastd::mdspan<int, layers>(items, 3, 4, 5));
  auto const part = dense.sub({1, 1, 2, 2, 3, 2});
  auto const spanned = fw::to_mdspan(part);
  CHECK(&spanned(1, 2, 1) == items + 58);
  CHECK(spanned.extent(0) == 2);
  auto const back = fw::from_mdspan<fw::host>(spanned);
  CHECK(back.shape() == part.shape());
  CHECK(&back(1, 2, 1) == items + 58);
  CHECK(fw::from_mdspan<fw::host>(fw::to_mdspan(dense.sub({0, 0, 0, 3, 0, 5}))).empty());

  using volume = fw::view3d<int, fw::host>;
  CHECK(fw::to_mdspan(volume{items, {2, 0, 2}}).empty());
  CHECK(fw::to_mdspan(volume{items, {2, 2, 0}}).empty());
  CHECK_REFUSED("needs room for 2 whole rows of 4",
                fw::to_mdspan(volume{items, {2, 2, 2}, fw::pitch_bytes{16}, fw::pitch_bytes{24}}));

  cudastd::mdspan<int, layers, cudastd::layout_stride> const layers_inside_rows(
      items, {layers{3, 4, 5}, cudastd::array<int, 3>{5, 15, 1}});
  CHECK_REFUSED("layers of 4x5 elements lie 20 bytes apart",
                fw::from_mdspan<fw::host>(layers_inside_rows));
}

TEST_CASE("the layers of a cudaPitchedPtr have ysize rows") {
  int items[60] = {};
  cudaPitchedPtr const memory{items, 20, 20, 4};
  auto const part = fw::from_pitched_ptr<int, fw::host>(memory, {3, 2, 4});
  CHECK(&part(2, 1, 3) == items + 48);
  CHECK(fw::to_pitched_ptr(part).ysize == 4);
  CHECK_REFUSED("a layer of the allocation has 4 rows",
                fw::from_pitched_ptr<int, fw::host>(memory, {2, 5, 4}));
  fw::view3d<int, fw::host> const uneven{
      items, {2, 2, 4}, fw::pitch_bytes{20}, fw::pitch_bytes{44}};
  CHECK_REFUSED("layer pitch is 44 bytes, but must be a multiple of 20",
                fw::to_pitched_ptr(uneven));
}

TEST_CASE("host memory does not pass for device memory <gpu>") {
  int items[4] = {};
  CHECK_REFUSED("cannot reach", fw::from_span(cudastd::span{items}));
  CHECK_REFUSED("cannot reach", fw::from_mdspan(cudastd::mdspan<int, extents>(items, 2, 2)));
  CHECK_REFUSED("cannot reach", fw::from_pitched_ptr<int>({items, 8, 8, 2}, {2, 2}));
}

#ifndef WITHOUT_KERNELS
TEST_CASE("cudaMalloc3D's memory is a view, and cudaMemcpy3D takes one <gpu>") {
  fw::gpu const ex;
  cudaExtent const extent{3 * sizeof(int), 2, 1};
  cudaPitchedPtr memory{};
  fw::check(cudaMalloc3D(&memory, extent));
  auto const view = fw::from_pitched_ptr<int>(memory, {2, 3});
  fw::tabulate(ex, view, [] __device__(index_t row, index_t col) { return 10 * row + col; });
  CHECK(fw::to_pitched_ptr(view).xsize == memory.xsize);
  CHECK(fw::to_pitched_ptr(view).ysize == memory.ysize);

  auto back = fw::make_array<int>(fw::cpu{}, {2, 4});
  cudaMemcpy3DParms copy{};
  copy.srcPtr = fw::to_pitched_ptr(view);
  copy.dstPtr = fw::to_pitched_ptr(back.sub({0, 1, 2, 3}));
  copy.extent = extent;
  copy.kind = cudaMemcpyDeviceToHost;
  fw::check(cudaMemcpy3D(&copy));
  CHECK(to_vector(fw::cpu{}, back) == std::vector{0, 0, 1, 2, 0, 10, 11, 12});
  fw::check(cudaFree(memory.ptr));
}

TEST_CASE("so they are in three dimensions <gpu>") {
  fw::gpu const ex;
  cudaPitchedPtr memory{};
  fw::check(cudaMalloc3D(&memory, {3 * sizeof(int), 4, 2}));
  auto const view = fw::from_pitched_ptr<int>(memory, {2, 4, 3});
  fw::tabulate(ex, view,
               [] __device__(index_t l, index_t r, index_t c) { return 100 * l + 10 * r + c; });

  auto back = fw::make_array<int>(fw::cpu{}, {2, 2, 2});
  cudaMemcpy3DParms copy{};
  copy.srcPtr = fw::to_pitched_ptr(view.sub({0, 2, 1, 2, 2, 2}));
  copy.dstPtr = fw::to_pitched_ptr(back);
  copy.extent = {2 * sizeof(int), 2, 2};
  copy.kind = cudaMemcpyDeviceToHost;
  fw::check(cudaMemcpy3D(&copy));
  CHECK(to_vector(fw::cpu{}, back) == std::vector{21, 22, 31, 32, 121, 122, 131, 132});
  fw::check(cudaFree(memory.ptr));
}
#endif

}  // namespace interop_toolkit_suite
