#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <furrow/stencil/detail/patch_values.cuh>
#include <utility>

namespace furrow::detail::inline FURROW_MODE {

// A thread's patch in Count layers that follow each other, each with room for what surrounds it.
template <class Patch, class Reach, class Source, int Count>
struct held_layers {
  using layer = held_image<Patch, typename Reach::in_a_layer, Source>;

  layer at[Count];

  // f of the windows around (y, x) of at[z]. That voxel is `index` in the volume.
  template <class Form, class F>
  __device__ __forceinline__ typename Form::type apply(F const& f, index3 index, int z, int y,
                                                       int x) const {
    return apply_to<Form>(f, index, z, y, x, typename value_types<Source>::type::indices{});
  }

 private:
  template <class Form, class F, std::size_t... K>
  __device__ __forceinline__ typename Form::type apply_to(
      F const& f, index3 index, int z, int y, int x, std::index_sequence<K...> /*members*/) const {
    return detail::invoke_on_device<Form>(
        f, Reach{}(detail::item<K>(at[z].each).around(index, size_of<layer>, y, x))...);
  }
};

}  // namespace furrow::detail::inline FURROW_MODE
