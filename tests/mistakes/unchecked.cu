// Indices that only a kernel can see to be too large. They stop it under NDEBUG too.
#include <cstdio>
#include <furrow/compact.cuh>
#include <string_view>

namespace {

struct takes_byte {
  __host__ __device__ void operator()(std::uint8_t /*i*/) const {}
};

void make(fw::gpu ex, std::string_view mistake) {
  auto line = fw::make_array<int>(ex, 300);
  auto const total = fw::make_array<fw::index_t>(ex, 1, 257);
  constexpr fw::index_t many = (fw::index_t{1} << 31) + 10;
  if (mistake == "for_each") fw::for_each(ex, many, [] __device__(int) {});
  if (mistake == "tabulate") {
    fw::tabulate(ex, line.reshape({1, 300}), [] __device__(int, std::uint8_t col) { return col; });
  }
  if (mistake == "where") (void)fw::where(ex, many, [] __device__(int i) { return i < 0; });
  if (mistake == "where-into") {
    fw::where(ex, 257, line, [] __device__(std::uint8_t i) { return i == 0; });
  }
  if (mistake == "counted") fw::for_each(ex, fw::counted(line, total), takes_byte{});
  if (mistake == "expand-i") {
    (void)fw::expand(ex, line, fw::view1d<int>{}, [] __device__(std::uint8_t i, int) { return i; });
  }
  if (mistake == "expand-k") {
    (void)fw::expand(ex, total, line, [] __device__(int, std::uint8_t k) { return k; });
  }
  ex.wait();
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) return 2;
  make(fw::gpu{}, argv[1]);
} catch (std::exception const& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
