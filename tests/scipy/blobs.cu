// label and measure_blobs behind a C interface, for test_blobs.py.

#include <cstdint>
#include <furrow/label.cuh>

/// Of a dense batch of `size`. `blobs` has room for one to a pixel. Returns how many there are.
extern "C" std::int64_t find_blobs(std::uint8_t const* mask, std::int64_t const* size, bool eight,
                                   int* labels, fw::blob* blobs, bool on_gpu) {
  auto const on = [&](auto ex) {
    fw::shape3 const shape{size[0], size[1], size[2]};
    auto const in = fw::upload(ex, fw::view3d<std::uint8_t const, fw::host>{mask, shape});
    auto out = fw::make_array<int>(ex, shape);
    auto found = fw::make_array<fw::blob>(
        ex, fw::label(ex, in, out, eight ? fw::connectivity::eight : fw::connectivity::four));
    fw::measure_blobs(ex, out, found);
    fw::copy(ex, out, fw::view3d<int, fw::host>{labels, shape});
    fw::copy(ex, found, fw::view1d<fw::blob, fw::host>{blobs, found.size()});
    return found.size();
  };
  return on_gpu ? on(fw::gpu{}) : on(fw::cpu{});
}
