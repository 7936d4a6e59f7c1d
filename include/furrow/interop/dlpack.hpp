// DLPack tensors, as PyTorch, CuPy, JAX and NumPy exchange them, both ways. Nothing is copied.
//
// An element with several channels, such as uchar3 or index2, is one more dimension of the tensor:
// its last. A tensor carries no stream, so ordering work on it is left to the caller.
#pragma once

#if __has_include(<dlpack/dlpack.h>) || !__has_include(<ATen/dlpack.h>)
#include <dlpack/dlpack.h>
#else
#include <ATen/dlpack.h>  // PyTorch's copy
#endif

#include <array>
#include <cstddef>
#include <cstdint>
#include <furrow/core/channels.hpp>
#include <furrow/interop/strided.hpp>
#include <furrow/runtime/array.hpp>
#include <furrow/runtime/buffer.hpp>
#include <furrow/runtime/owners.hpp>
#include <memory>
#include <string>
#include <type_traits>
#include <utility>

namespace furrow {
namespace detail {

// How elements of T appear in a tensor: as `scalars` numbers, along a last axis if there are
// several.
template <class T>
struct tensor_element {
  static constexpr bool is_index = std::is_same_v<T, index2> || std::is_same_v<T, index3>;
  using scalar = std::conditional_t<is_index, index_t, channel_t<T>>;
  static constexpr int scalars = size_of<T> / size_of<scalar>;
  static constexpr int channel_axes = scalars == 1 ? 0 : 1;

  static constexpr DLDataType type() {
    constexpr int boolean = 6;  // kDLBool, which older headers lack
    static_assert(is_floating<scalar> || std::is_integral_v<scalar>,
                  "furrow: a tensor's elements must be numbers, CUDA vector types or fw::index2 "
                  "and fw::index3");
    int code = std::is_signed_v<scalar> ? kDLInt : kDLUInt;
    if (is_floating<scalar>) code = kDLFloat;
    if (std::is_same_v<scalar, __nv_bfloat16>) code = kDLBfloat;
    if (std::is_same_v<scalar, bool>) code = boolean;
    return {static_cast<std::uint8_t>(code), 8 * sizeof(scalar), 1};
  }
};

inline std::string type_name(DLDataType type) {
  constexpr std::array kinds{"int", "uint", "float", "handle", "bfloat", "complex", "bool"};
  std::string const kind =
      type.code < kinds.size() ? kinds[type.code] : "code " + to_text(type.code) + " of width ";
  return kind + to_text(type.bits) + (type.lanes == 1 ? "" : "x" + to_text(type.lanes));
}

inline std::string device_name(DLDevice where) {
  if (where.device_type == kDLCPU) return "the host";
  if (where.device_type == kDLCUDA) return "GPU " + to_text(where.device_id);
  return "a device of DLPack type " + to_text(static_cast<int>(where.device_type));
}

inline DLDevice tensor_device(cpu /*ex*/) { return {kDLCPU, 0}; }
inline DLDevice tensor_device(gpu const& ex) { return {kDLCUDA, device_of(ex)}; }

// Pinned and managed memory serve both executors.
inline void require_device(DLDevice actual, DLDevice wanted) {
  if (actual.device_type == kDLCUDAHost || actual.device_type == kDLCUDAManaged) return;
  if (actual.device_type != wanted.device_type ||
      (wanted.device_type == kDLCUDA && actual.device_id != wanted.device_id)) {
    refuse("from_dlpack", "the tensor is on ", device_name(actual), ", but the executor works on ",
           device_name(wanted));
  }
}

template <int Count>
std::array<axis, Count> tensor_axes(DLTensor const& tensor, index_t scalar_bytes) {
  if (tensor.ndim != Count) {
    refuse("from_dlpack", "the tensor has ", tensor.ndim, " dimensions, but must have ", Count);
  }
  std::array<axis, Count> axes{};
  index_t dense_stride = scalar_bytes;  // a tensor without strides is dense
  for (std::size_t d = Count; d-- > 0;) {
    require_size("from_dlpack", tensor.shape[d]);
    axes[d] = {tensor.shape[d], dense_stride};
    if (tensor.strides != nullptr &&
        __builtin_mul_overflow(tensor.strides[d], scalar_bytes, &axes[d].stride)) {
      refuse("from_dlpack", "a stride of ", tensor.strides[d], " elements overflows 64 bits");
    }
    dense_stride = require_bytes("from_dlpack", tensor.shape[d], dense_stride);
  }
  return axes;
}

// The allocation behind a DLManagedTensor or a DLManagedTensorVersioned, which its deleter frees.
// `owner` is the array that was moved in, or nullptr.
template <class Managed, class Owner>
struct exported_tensor {
  Managed managed{};  // NOLINT(bugprone-invalid-enum-default-initialization): set later
  std::array<index_t, 4> shape{};
  std::array<index_t, 4> strides{};
  Owner owner{};
};

template <class Managed, class Owner, class View>
std::unique_ptr<exported_tensor<Managed, Owner>> describe_tensor(View view, DLDevice where) {
  using element = tensor_element<typename View::value_type>;
  auto made = std::make_unique<exported_tensor<Managed, Owner>>();
  if constexpr (rank<View> == 1) {
    made->shape = {view.size(), element::scalars};
    made->strides = {element::scalars, 1};
  } else {
    constexpr int unit = size_of<typename element::scalar>;
    index_t const pitch = detail::pitch_in_units("to_dlpack", view, unit);
    if constexpr (rank<View> == 2) {
      made->shape = {view.rows(), view.cols(), element::scalars};
      made->strides = {pitch, element::scalars, 1};
    } else {
      made->shape = {view.layers(), view.rows(), view.cols(), element::scalars};
      made->strides = {detail::layer_pitch_in_units("to_dlpack", view, unit), pitch,
                       element::scalars, 1};
    }
  }
  made->managed.dl_tensor = {
      .data = view.empty() ? nullptr : const_cast<typename View::value_type*>(view.data()),
      .device = where,
      .ndim = rank<View> + element::channel_axes,
      .dtype = element::type(),
      .shape = made->shape.data(),
      .strides = made->strides.data(),
      .byte_offset = 0};
  made->managed.manager_ctx = made.get();
  made->managed.deleter = [](Managed* self) {
    delete static_cast<exported_tensor<Managed, Owner>*>(self->manager_ctx);
  };
  return made;
}

template <class Managed, class Ex, class X>
Managed* export_tensor(Ex ex, X&& x) {
  static_assert(std::is_same_v<typename view_t<X>::space, typename Ex::space>,
                "furrow::to_dlpack: the memory is not in the executor's space");
  DLDevice const where = detail::tensor_device(ex);
  array_uses arrays;
  if constexpr (std::is_same_v<Ex, gpu>)
    arrays.add("to_dlpack", ex, detail::owners_of(x).blocks[0], devices::own);
  if constexpr (has_view<X> && !std::is_reference_v<X>) {
    auto made = detail::describe_tensor<Managed, X>(x.view(), where);
    made->owner = std::forward<X>(x);
    return &made.release()->managed;
  } else {
    auto const elements = detail::exported_view(std::forward<X>(x));
    return &detail::describe_tensor<Managed, std::nullptr_t>(elements, where).release()->managed;
  }
}

}  // namespace detail

/// A view1d, view2d or view3d of `tensor`, in the executor's space. It does not keep the tensor
/// alive.
///
/// Throws invalid_argument unless the tensor holds T, is in memory that the executor can access,
/// and has `Rank` dimensions (one more for channels) with the elements of each row contiguous.
template <class T, int Rank, executor Ex>
[[nodiscard]] auto from_dlpack(Ex ex, DLTensor const& tensor) {
  static_assert(Rank >= 1 && Rank <= 3,
                "furrow::from_dlpack: a view has one, two or three dimensions");
  constexpr char const* function = "from_dlpack";
  using element = detail::tensor_element<std::remove_const_t<T>>;
  constexpr index_t scalar_bytes = detail::size_of<typename element::scalar>;
  constexpr DLDataType type = element::type();

  if (tensor.dtype.code != type.code || tensor.dtype.bits != type.bits || tensor.dtype.lanes != 1) {
    detail::refuse(function, "the tensor holds ", detail::type_name(tensor.dtype),
                   ", but must hold ", detail::type_name(type));
  }
  detail::require_device(tensor.device, detail::tensor_device(ex));
  auto const axes = detail::tensor_axes<Rank + element::channel_axes>(tensor, scalar_bytes);
  if constexpr (element::scalars != 1) {
    if (axes[Rank].size != element::scalars) {
      detail::refuse(function, "the tensor's last dimension has size ", axes[Rank].size,
                     ", but an element has ", element::scalars, " channels");
    }
    bool const empty = axes[0].size == 0 || axes[Rank / 2].size == 0 || axes[Rank - 1].size == 0;
    if (!empty) detail::require_consecutive(function, axes[Rank], scalar_bytes);
  }

  auto* const data =
      detail::advance_bytes(static_cast<T*>(tensor.data), static_cast<index_t>(tensor.byte_offset));
  auto const wrap = [&] {
    return detail::view_from_axes<typename Ex::space, Rank>(function, data,
                                                            [&](std::size_t d) { return axes[d]; });
  };
  if constexpr (std::is_same_v<Ex, gpu>) {
    // A device view checks its pointer against the current GPU, so that must be the executor's.
    detail::device_scope const scope(function, detail::device_of(ex));
    return wrap();
  } else {
    return wrap();
  }
}

/// A tensor of the elements of `x`, which is in the executor's space. Whoever receives it must call
/// its deleter, once.
///
/// An array that is moved in belongs to the tensor. Anything else has to outlive it.
template <executor Ex, class X>
[[nodiscard]] DLManagedTensor* to_dlpack(Ex ex, X&& x) {
  static_assert(
      !std::is_const_v<typename detail::view_t<X>::element_type>,
      "furrow::to_dlpack: a DLManagedTensor is writable, so the elements cannot be const");
  return detail::export_tensor<DLManagedTensor>(ex, std::forward<X>(x));
}

#ifdef DLPACK_MAJOR_VERSION  // which came with DLManagedTensorVersioned, in 1.0

/// A view of a DLManagedTensorVersioned, as of a DLTensor. Also throws invalid_argument if its
/// major version is not the header's, or if it is read-only and T is not const.
template <class T, int Rank, executor Ex>
[[nodiscard]] auto from_dlpack(Ex ex, DLManagedTensorVersioned const& tensor) {
  // In another major version, the other fields may lie anywhere.
  if (tensor.version.major != DLPACK_MAJOR_VERSION) {
    detail::refuse("from_dlpack", "the tensor is of DLPack ", tensor.version.major,
                   ".x, but must be of ", DLPACK_MAJOR_VERSION, ".x");
  }
  if (!std::is_const_v<T> && (tensor.flags & DLPACK_FLAG_BITMASK_READ_ONLY) != 0) {
    detail::refuse("from_dlpack", "the tensor is read-only, so ask for const elements");
  }
  return furrow::from_dlpack<T, Rank>(ex, tensor.dl_tensor);
}

/// As to_dlpack, but the tensor has the header's version, and is read-only if the elements are
/// const.
template <executor Ex, class X>
[[nodiscard]] DLManagedTensorVersioned* to_dlpack_versioned(Ex ex, X&& x) {
  auto* const tensor = detail::export_tensor<DLManagedTensorVersioned>(ex, std::forward<X>(x));
  tensor->version = {DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION};
  if (std::is_const_v<typename detail::view_t<X>::element_type>) {
    tensor->flags = DLPACK_FLAG_BITMASK_READ_ONLY;
  }
  return tensor;
}

#endif

}  // namespace furrow
