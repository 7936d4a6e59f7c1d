// Histograms of bytes. How they spread over the bins decides how often atomics meet.
#include <png.h>

#include <furrow/reduce.cuh>
#include <stdexcept>
#include <vector>

#include "reduce/peers.cuh"
#include "support/reference.cuh"
#include "support/views.cuh"
#include "support/workload.cuh"

namespace bench::reduce_histogram_workloads {
namespace {

plane<u8> noise(trial& t, extent shape) { return reference::random<u8>(t, shape); }

plane<u8> flat(trial& t, extent shape) {
  return reference::tabulate<u8>(t, shape, [] __device__(index_t, index_t) { return u8{77}; });
}

/// The pixels of a photograph, over and over.
plane<u8> photograph(trial& t, extent shape) {
  png_image file{};
  file.version = PNG_IMAGE_VERSION;
  if (png_image_begin_read_from_file(&file, PHOTOGRAPH) == 0)
    throw std::runtime_error(file.message);
  file.format = PNG_FORMAT_GRAY;
  std::vector<u8> pixels(PNG_IMAGE_SIZE(file));
  if (png_image_finish_read(&file, nullptr, pixels.data(), 0, nullptr) == 0)
    throw std::runtime_error(file.message);

  auto const once = t.allocate<u8>({1, std::ssize(pixels)});
  copy_bytes(pixels.data(), once.data, once.bytes());
  synchronize();
  return reference::tabulate<u8>(t, shape, [=] __device__(index_t row, index_t col) {
    return once.data[(row * shape.cols + col) % once.cols];
  });
}

void histogram(trial& t, plane<u8> in) {
  constexpr index_t copies = 1024;
  auto const parts =
      reference::tabulate<u32>(t, {copies, 256}, [] __device__(index_t, index_t) { return 0U; });
  reference::for_each(in.size(), [=] __device__(index_t i) {
    atomicAdd(&parts(i % copies, in(i / in.cols, i % in.cols)), 1U);
  });
  auto const out =
      t.output(reference::tabulate<u32>(t, {1, 256}, [=] __device__(index_t, index_t bin) {
        u32 total = 0;
        for (index_t copy = 0; copy < copies; ++copy) total += parts(copy, bin);
        return total;
      }));
  t.moves(in.bytes());

  fw::gpu const ex{stream()};
  t.time("furrow", [&, from = view_of<layout::pitched>(in), to = view_of(out)] {
    fw::histogram(ex, from, to);
  });
  scratch const temporary{t.allocate<char>(scratch_extent)};
  t.time("cub", [&] { cub_histogram(in, out, temporary); });
}

void add_workloads() {
  for (auto const& [name, make] :
       {std::pair{"noise", &noise}, {"photograph", photograph}, {"flat", flat}}) {
    auto const add_shape = [&](char const* form, extent shape) {
      add(std::string{"histogram/u8/"} + name + "/" + form,
          [=](trial& t) { histogram(t, make(t, shape)); });
    };
    add_shape("dense", gibibyte_of<u8>());
    add_shape("pitched", gibibyte_of<u8>(layout::pitched));
    add_shape("4K", {2160, 3840});
  }
}

registration const workloads{add_workloads};

}  // namespace
}  // namespace bench::reduce_histogram_workloads
