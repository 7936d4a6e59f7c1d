// A stand-in for libcuda.so.1. DRIVER_CUDA is its release, such as 12040, and CARDS the compute
// capability of each visible card, such as "61 86".
#include <cuda.h>

#include <cstdlib>
#include <iterator>
#include <sstream>
#include <string_view>
#include <vector>

namespace {

std::vector<int> numbers(char const* variable) {
  std::istringstream text{std::getenv(variable)};
  return {std::istream_iterator<int>{text}, {}};
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
CUresult cuDriverGetVersion(int* release) {
  *release = numbers("DRIVER_CUDA").at(0);
  return CUDA_SUCCESS;
}

CUresult cuInit(unsigned /*flags*/) {
  char const* const visible = std::getenv("CUDA_VISIBLE_DEVICES");
  bool const hidden = visible != nullptr && std::string_view{visible}.empty();
  return hidden || numbers("CARDS").empty() ? CUDA_ERROR_NO_DEVICE : CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int* count) {
  *count = static_cast<int>(numbers("CARDS").size());
  return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice* card, int ordinal) {
  *card = ordinal;
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute which, CUdevice card) {
  int const capability = numbers("CARDS").at(static_cast<std::size_t>(card));
  if (which == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) *value = capability / 10;
  if (which == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR) *value = capability % 10;
  return CUDA_SUCCESS;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
