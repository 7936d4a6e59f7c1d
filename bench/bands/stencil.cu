#include <furrow/bands.cuh>

#include "support/reference.cuh"
#include "support/views.cuh"
#include "support/workload.cuh"

namespace bench::bands_stencil_workloads {
namespace {

struct box_sum {
  template <class Window>
  __device__ f32 operator()(Window w) const {
    f32 sum = 0;
    for (int i = 0; i < 9; ++i) sum += w(i / 3 - 1, i % 3 - 1);
    return sum;
  }
};

/// 8 GiB of pinned host memory, through a 3x3 stencil into 8 GiB more.
void banded_stencil(trial& t) {
  constexpr extent shape{65536, 32768};
  auto const in = reference::random<f32>(t, shape);
  auto const expected = [=] __device__(index_t row, index_t col) {
    auto const within = [](index_t i, index_t size) { return i < 0 ? 0 : i < size ? i : size - 1; };
    return box_sum{}(
        [&](int r, int c) { return in(within(row + r, in.rows), within(col + c, in.cols)); });
  };
  auto const out = t.output(reference::tabulate<f32>(t, shape, expected));
  t.moves(in.bytes() + out.bytes());

  auto from = fw::make_pinned_array<f32>({shape.rows, shape.cols}, fw::uninitialized);
  auto to = fw::make_pinned_array<f32>(from.shape(), fw::uninitialized);
  copy_bytes(in.data, from.data(), in.bytes());
  auto const deliver = [&](int /*nothing*/) { copy_bytes(to.data(), out.data, out.bytes()); };

  fw::gpu const ex{stream()};
  auto const banded = [&] {
    fw::for_each_band(ex, from, to, {.halo = 1, .budget = 512 * mebibyte},
                      [](fw::gpu on, fw::band<f32, f32> const& band) {
                        fw::stencil<1>(on, band.src, band.out, box_sum{});
                      });
    return 0;
  };
  t.time("furrow", banded, deliver);

  auto const in_turn = [&] {
    copy_bytes(from.data(), in.data, in.bytes());
    fw::stencil<1>(ex, fw::sampler(view_of<layout::pitched>(in), fw::border::clamp),
                   view_of<layout::pitched>(out), box_sum{});
    copy_bytes(out.data, to.data(), out.bytes());
  };
  t.time("in turn", in_turn);

  // The limit of the bus: the same bytes both ways at once, and no work.
  cudaStream_t other = nullptr;
  check(cudaStreamCreateWithFlags(&other, cudaStreamNonBlocking));
  t.time_unverified("bus alone", [&] {
    check(cudaMemcpyAsync(to.data(), out.data, out.bytes(), cudaMemcpyDefault, other));
    copy_bytes(from.data(), in.data, in.bytes());
    check(cudaStreamSynchronize(other));
  });
  check(cudaStreamDestroy(other));
}

void add_workloads() { add("bands/stencil/8Gi", banded_stencil); }

registration const workloads{add_workloads};

}  // namespace
}  // namespace bench::bands_stencil_workloads
