// A machine with two old GPUs and no memory pools, played by stand-ins for the runtime's queries.
// A suite of its own, since furrow asks some of them only once.
#include <cuda_runtime.h>

#include <map>

namespace {

struct claim {
  cudaMemoryType type;
  void* device_pointer;
};

// What the runtime is to say of some addresses.
std::map<void const*, claim>& claims() {
  static std::map<void const*, claim> all;
  return all;
}

int major_version = 9;
int runtime_copies = 0;
int devices_set = 0;
int current_device = 0;

cudaError_t claimed_attribute(int* value, cudaDeviceAttr attribute, int device) {
  cudaError_t const status = cudaDeviceGetAttribute(value, attribute, device);
  if (attribute == cudaDevAttrMemoryPoolsSupported) *value = 0;
  if (attribute == cudaDevAttrComputeCapabilityMajor) *value = major_version;
  if (attribute == cudaDevAttrComputeCapabilityMinor) *value = 0;
  return status;
}

cudaError_t pointer_attributes(cudaPointerAttributes* attributes, void const* pointer) {
  cudaError_t const status = cudaPointerGetAttributes(attributes, pointer);
  if (auto const found = claims().find(pointer); found != claims().end()) {
    attributes->type = found->second.type;
    attributes->devicePointer = found->second.device_pointer;
  }
  return status;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
#define cudaDeviceGetAttribute claimed_attribute
#define cudaPointerGetAttributes pointer_attributes
#define cudaGetDeviceCount(count) (*(count) = 2, cudaSuccess)
#define cudaMemPoolCreate(pool, properties) \
  ((void)(pool), (void)(properties), cudaErrorNotSupported)
#define cudaFreeAsync(data, stream) ((void)(stream), std::abort(), cudaErrorNotSupported)
#define cudaMemcpy2DAsync(...) (++runtime_copies, cudaMemcpy2DAsync(__VA_ARGS__))
#define cudaGetDevice(device) (*(device) = current_device, cudaSuccess)
#define cudaSetDevice(device) (++devices_set, current_device = (device), cudaSetDevice(0))
// NOLINTEND(readability-identifier-naming)

#include <furrow/bands.cuh>
#include <furrow/compact.cuh>

#include "support/cuda.hpp"
#include "support/graphs.cuh"

namespace {

__global__ void store_one(int* to) { *to = 1; }

}  // namespace

TEST_CASE("without pools, arrays, scratch, graphs and bands work <gpu>") {
  owned_stream const stream;
  fw::gpu const ex{stream.get()};
  auto const ones = fw::make_array<int>(ex, 100'000, 1);
  auto out = fw::make_array<int>(ex, ones.size());
  auto total = fw::make_array<index_t>(ex, 1);
  CHECK(fw::compact(ex, ones, fw::is_odd).size() == ones.size());
  CHECK_THROWS_AS((void)fw::make_array<u8>(ex, index_t{1} << 50), fw::out_of_memory);

  for (int round = 0; round < 3; ++round) {
    auto const graph = captured_in_loop(
        stream.get(), nullptr, [&] { fw::compact_async(ex, ones, out, total, fw::is_odd); });
    fw::check(cudaGraphLaunch(instantiate(graph).get(), stream.get()));
    ex.wait();
  }
  CHECK(to_vector(ex, total)[0] == ones.size());

  auto rows = fw::make_array<int>(fw::cpu{}, {3, 2});
  fw::for_each_band(ex, rows.shape(), rows, {},
                    [](fw::gpu on, auto const& band) { fw::fill(on, band.out, 7); });
  CHECK(rows(2, 1) == 7);
}

TEST_CASE("memory that the GPU knows by another address, or by none, is refused <gpu>") {
  fw::gpu const ex;
  auto items = fw::make_array<int>(ex, 4);
  int* const data = items.data() + 1;
  devices_set = 0;
  for (claim const told : {claim{cudaMemoryTypeHost, data + 1}, {cudaMemoryTypeDevice, nullptr}}) {
    claims() = {{data, told}, {reinterpret_cast<char*>(data) - 1, told}};
    CHECK_REFUSED("cannot reach this pointer", fw::view1d<int>(data, 2));
    CHECK_REFUSED("cannot reach this pointer", fw::view2d<int>(data, {1, 2}));
    CHECK_REFUSED("GPU cannot reach", fw::launch(ex, 1, store_one, data));
  }
  claims().clear();
  CHECK(devices_set == 0);  // which would replace a context of the user's own
}

TEST_CASE("a copy from or to another GPU goes through the runtime <gpu>") {
  fw::gpu const ex;
  auto const from = fw::make_array<int>(ex, {3, 40}, 5);
  for (int const foreign : {0, 1, 2}) {
    auto to = fw::make_array<int>(ex, from.shape());
    if (foreign != 0)
      claims()[foreign == 1 ? from.data() : to.data()] = {cudaMemoryTypeDevice, nullptr};
    runtime_copies = 0;
    fw::copy(ex, from, to);
    CHECK(runtime_copies == (foreign == 0 ? 0 : 1));
    claims().clear();
    CHECK(to_vector(ex, to) == std::vector(120, 5));
  }
}

TEST_CASE("another GPU's array is refused, except by a copy <gpu>") {
  auto items = fw::make_array<int>(fw::gpu{}, 2, 5);
  current_device = 1;
  fw::gpu const other;
  current_device = 0;
  char const* const text = "an array is on GPU 0, but the executor works on GPU 1";
  CHECK_REFUSED(text, fw::fill(other, items, 0));
  CHECK_REFUSED(text, fw::count(other, fw::zip(items), fw::is_odd));
  CHECK(to_vector(other, items) == std::vector{5, 5});
}

TEST_CASE("a card below compute capability 7.5 is not available <gpu>") {
  major_version = 7;
  CHECK_FALSE(fw::gpu::available());
  major_version = 8;
  CHECK(fw::gpu::available());
}
