// Tensors made by hand. test_frameworks.py brings real ones.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <furrow/interop/dlpack.hpp>
#include <utility>
#include <vector>

#include "support/cuda.hpp"

namespace {

struct host_tensor {
  std::vector<index_t> shape;
  std::vector<index_t> strides{};
  DLDataType type{kDLFloat, 32, 1};
  DLDevice where{kDLCPU, 0};
  u64 offset = 0;
  alignas(16) float items[64] = {};

  template <class T, int Rank>
  auto as() {
    return fw::from_dlpack<T, Rank>(
        fw::cpu{}, {items, where, static_cast<int>(shape.size()), type, shape.data(),
                    strides.empty() ? nullptr : strides.data(), offset});
  }
};

}  // namespace

TEST_CASE("a tensor's strides, offset and channels place its elements") {
  host_tensor dense{.shape = {3, 4}, .offset = 8};
  CHECK(&dense.as<float, 2>()(2, 1) == dense.items + 2 + 9);
  host_tensor pitched{{3, 4}, {10, 1}};
  CHECK(&pitched.as<float const, 2>()(2, 1) == pitched.items + 21);
  host_tensor colours{{2, 4, 3}, {13, 3, 1}};
  CHECK(&colours.as<float3, 2>()(1, 2).y == colours.items + 20);

  // Strides that are never used may be anything.
  CHECK(host_tensor{{1, 4}, {0, 1}}.as<float, 2>().shape() == fw::shape2{1, 4});
  CHECK(host_tensor{{4, 1}, {2, 99}}.as<float, 2>().pitch() == fw::pitch_bytes{8});
  CHECK(host_tensor{{0, 4}, {-1, 7}}.as<float, 2>().empty());

  CHECK(host_tensor{{5}, {}, {kDLFloat, 16, 1}}.as<__half, 1>().size() == 5);
  CHECK(host_tensor{{5}, {}, {kDLBfloat, 16, 1}}.as<__nv_bfloat16, 1>().size() == 5);
  CHECK(host_tensor{{5, 2}, {}, {kDLFloat, 16, 1}}.as<__half2, 1>().size() == 5);
  CHECK(host_tensor{{5}, {}, {6, 8, 1}}.as<bool, 1>().size() == 5);
  CHECK(host_tensor{{5, 2}, {}, {kDLInt, 64, 1}}.as<fw::index2, 1>().size() == 5);
}

TEST_CASE("a tensor that does not fit is refused") {
  CHECK_REFUSED("holds float32, but must hold int32", host_tensor{{4}}.as<int, 1>());
  CHECK_REFUSED("must hold float64", host_tensor{{4}}.as<double, 1>());
  CHECK_REFUSED("holds float32x4", host_tensor{{4}, {}, {kDLFloat, 32, 4}}.as<float, 1>());
  CHECK_REFUSED("has 1 dimensions, but must have 2", host_tensor{{4}}.as<float, 2>());
  CHECK_REFUSED("has size 4, but an element has 3", host_tensor{{2, 4}}.as<float3, 1>());
  CHECK_REFUSED("lie 16 bytes apart", host_tensor{{4, 3}, {1, 4}}.as<float, 2>());
  CHECK_REFUSED("lie 32 bytes apart", host_tensor{{2, 4, 3}, {4, 1, 8}}.as<float3, 2>());
  CHECK_REFUSED("lie -4 bytes apart", host_tensor{{4}, {-1}}.as<float, 1>());
  CHECK_REFUSED("overlap or run backwards", host_tensor{{3, 4}, {0, 1}}.as<float, 2>());
  CHECK_REFUSED("overlap or run backwards", host_tensor{{3, 4}, {-4, 1}}.as<float, 2>());
  CHECK_REFUSED("cannot be negative", host_tensor{{-1}}.as<float, 1>());
  CHECK_REFUSED("overflows", host_tensor{{2, 2}, {INT64_MAX, 1}}.as<float, 2>());
  CHECK_REFUSED("alignment", host_tensor{.shape = {4}, .offset = 2}.as<float, 1>());
  CHECK_REFUSED("is on GPU 1, but the executor works on the host",
                host_tensor{.shape = {4}, .where = {kDLCUDA, 1}}.as<float, 1>());
}

TEST_ON_BOTH("a view comes back from its tensor") {
  Ex const ex;
  auto image = fw::make_array<uchar3>(ex, {4, 30});
  auto const part = image.sub({1, 2, 3, 5});
  DLManagedTensor* const tensor = fw::to_dlpack(ex, part);
  auto const back = fw::from_dlpack<uchar3, 2>(ex, tensor->dl_tensor);
  CHECK(back.data() == part.data());
  CHECK(back.shape() == part.shape());
  CHECK(back.pitch() == part.pitch());
  if constexpr (on_gpu<Ex>) {
    ++tensor->dl_tensor.device.device_id;
    CHECK_REFUSED("but the executor works on GPU",
                  fw::from_dlpack<uchar3, 2>(ex, tensor->dl_tensor));
  }
  tensor->deleter(tensor);
}

TEST_ON_BOTH("an empty tensor has a null pointer") {
  Ex const ex;
  auto image = fw::make_array<float>(ex, {3, 4});
  DLManagedTensor* const tensor = fw::to_dlpack(ex, image.sub({1, 1, 0, 2}));
  CHECK(tensor->dl_tensor.data == nullptr);
  CHECK(fw::from_dlpack<float, 2>(ex, tensor->dl_tensor).shape() == fw::shape2{0, 2});
  tensor->deleter(tensor);
}

TEST_CASE("N x H x W and N x H x W x C are batches") {
  host_tensor grey{{2, 3, 4}};
  CHECK(&grey.as<float, 3>()(1, 2, 3) == grey.items + 23);
  host_tensor colours{{2, 2, 3, 3}, {30, 10, 3, 1}};
  CHECK(&colours.as<float3, 3>()(1, 1, 2).z == colours.items + 48);
  // Every other row of five.
  host_tensor stepped{{2, 3, 4}, {20, 8, 1}};
  CHECK(&stepped.as<float, 3>()(1, 2, 3) == stepped.items + 39);
  CHECK(host_tensor{{1, 3, 4}, {0, 4, 1}}.as<float, 3>().size() == 12);
  CHECK(host_tensor{{2, 0, 4, 3}, {1, 1, 1, 9}}.as<float3, 3>().empty());
  CHECK(host_tensor{{5, 3}, {}, {kDLInt, 64, 1}}.as<fw::index3, 1>().size() == 5);

  CHECK_REFUSED("overlap or run backwards", host_tensor{{2, 3, 4}, {0, 4, 1}}.as<float, 3>());
  CHECK_REFUSED("has 3 dimensions, but must have 4", grey.as<float3, 3>());
  CHECK_REFUSED("lie 24 bytes apart", host_tensor{{2, 2, 3, 3}, {18, 3, 1, 6}}.as<float3, 3>());
}

TEST_ON_BOTH("a batch comes back from its tensor") {
  Ex const ex;
  auto images = fw::make_array<uchar3>(ex, {3, 4, 30});
  auto const part = images.sub({1, 1, 2, 2, 3, 5});
  DLManagedTensor* const tensor = fw::to_dlpack(ex, part);
  auto const& [shape, strides] = std::pair{tensor->dl_tensor.shape, tensor->dl_tensor.strides};
  CHECK(std::vector(shape, shape + tensor->dl_tensor.ndim) == std::vector<index_t>{2, 3, 5, 3});
  CHECK(std::vector(strides, strides + 4) == std::vector<index_t>{512, 128, 3, 1});
  CHECK(fw::from_dlpack<uchar3, 3>(ex, tensor->dl_tensor).data() == part.data());
  tensor->deleter(tensor);
}

TEST_CASE("an array that is moved in lives until the deleter is called <gpu>") {
  exact_resource memory;
  fw::gpu const ex{nullptr, memory};
  DLManagedTensor* const tensor = fw::to_dlpack(ex, fw::make_array<int>(ex, 3, 7));
  CHECK(to_vector(ex, fw::from_dlpack<int, 1>(ex, tensor->dl_tensor)) == std::vector{7, 7, 7});
  CHECK(memory.live_bytes == 12);
  tensor->deleter(tensor);
  CHECK(memory.live_bytes == 0);
}

TEST_ON_BOTH("a versioned tensor is read-only exactly if the elements are const") {
  Ex const ex;
  auto image = fw::make_array<int>(ex, {4, 30});

  DLManagedTensorVersioned* const writable = fw::to_dlpack_versioned(ex, image);
  CHECK(writable->version.major == DLPACK_MAJOR_VERSION);
  CHECK(writable->version.minor == DLPACK_MINOR_VERSION);
  CHECK(writable->flags == 0);
  writable->flags = DLPACK_FLAG_BITMASK_IS_COPIED;  // which forbids nothing
  CHECK(fw::from_dlpack<int, 2>(ex, *writable).data() == image.data());
  writable->deleter(writable);

  DLManagedTensorVersioned* const constant = fw::to_dlpack_versioned(ex, std::as_const(image));
  CHECK(constant->flags == DLPACK_FLAG_BITMASK_READ_ONLY);
  CHECK(fw::from_dlpack<int const, 2>(ex, *constant).pitch() == image.pitch());
  CHECK_REFUSED("is read-only", fw::from_dlpack<int, 2>(ex, *constant));
  CHECK_REFUSED("must hold float32", fw::from_dlpack<float const, 2>(ex, *constant));
  constant->deleter(constant);
}

TEST_CASE("any minor version is taken, and another major one is refused before all else") {
  DLManagedTensorVersioned* const tensor =
      fw::to_dlpack_versioned(fw::cpu{}, fw::make_array<int>(fw::cpu{}, 3, 7));
  tensor->version.minor = 99;
  CHECK(fw::from_dlpack<int, 1>(fw::cpu{}, *tensor)[2] == 7);
  tensor->version.major = 2;
  tensor->flags = DLPACK_FLAG_BITMASK_READ_ONLY;
  CHECK_REFUSED("is of DLPack 2.x, but must be of 1.x",
                fw::from_dlpack<float, 2>(fw::cpu{}, *tensor));
  tensor->deleter(tensor);
}
