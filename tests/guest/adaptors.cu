// The adaptors for Thrust and libcu++, whose headers change from one CCCL to the next.
#include <thrust/copy.h>
#include <thrust/reduce.h>

#include <furrow/interop/span.hpp>
#include <furrow/interop/thrust.cuh>

#include "tour.cuh"

#if __has_include(<cuda/buffer>)
#include <cuda/buffer>
#include <cuda/mdspan>
#include <cuda/memory_pool>

static_assert(
    std::is_same_v<decltype(fw::zip(std::declval<cuda::host_buffer<int>&>()))::space, fw::host>);

template <class Mdspan>
using space_of = typename decltype(fw::from_mdspan(std::declval<Mdspan>()))::space;

using two_axes = cuda::std::dextents<int, 2>;
static_assert(std::is_same_v<space_of<cuda::host_mdspan<int, two_axes>>, fw::host>);
static_assert(std::is_same_v<space_of<cuda::device_mdspan<int, two_axes>>, fw::device>);
static_assert(std::is_same_v<space_of<cuda::managed_mdspan<int, two_axes>>, fw::device>);

void use_buffer(fw::gpu ex) {
  cuda::device_buffer<int> items(cuda::stream_ref(ex.stream()),
                                 cuda::device_default_memory_pool(cuda::device_ref(0)), 3,
                                 cuda::no_init);
  fw::fill(ex, items, 7);
  expect(fw::download(ex, items)[2] == 7, "a device_buffer");
  cuda::device_mdspan<int, two_axes> const rows(items.data(), 1, 3);
  expect(fw::download(ex, fw::from_mdspan(rows))(0, 2) == 7, "a device_mdspan");
}
#endif

void use_buffer(auto /*ex*/) {}

int main(int argc, char** argv) {
  return run(argc, argv, [](auto ex) {
    using space = typename decltype(ex)::space;
    auto sevens = fw::make_array<int>(ex, {3, 30}, 7);
    auto ones = fw::make_array<int>(ex, {3, 30}, 1);
    auto first_copy = fw::make_array<int>(ex, 90);
    auto second_copy = fw::make_array<int>(ex, 90);
    auto const sum = [&](auto view) {
      auto const [first, last] = fw::to_thrust(view);
      return thrust::reduce(fw::to_thrust(ex), first, last);
    };

    auto const [first, last] = fw::to_thrust(fw::zip(sevens, ones));
    thrust::copy(fw::to_thrust(ex), first, last,
                 fw::to_thrust(fw::zip(first_copy, second_copy)).first);
    expect(sum(fw::from_span<space>(fw::to_span(first_copy))) == 630, "a zip, then a span");
    expect(sum(second_copy.view()) == 90, "a zip's second member");
    expect(sum(fw::from_mdspan<space>(fw::to_mdspan(sevens))) == 630, "an mdspan");
    use_buffer(ex);
  });
}
