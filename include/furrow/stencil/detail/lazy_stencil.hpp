// A stencil as a leaf of a source.
#pragma once

#include <furrow/kernel/projected.hpp>
#include <furrow/stencil/detail/bordered_image.hpp>
#include <furrow/stencil/detail/reach.hpp>
#include <type_traits>

namespace furrow::detail {
inline namespace FURROW_MODE {

// f(reach(pixel)) as a T, for the pixels of the image's region. The last stencil of a chain has a T
// of void, and the sink gives the form.
template <class T, class Source, class Reach, class F>
struct lazy_stencil {
  using value_type = T;
  using source_type = Source;
  static constexpr int bytes = 0;

  bordered<Source> image;
  Reach reach;
  F f;

  [[nodiscard]] FURROW_HOST_DEVICE Source const& input() const { return image.pixels; }
};

// next(f(arguments) as a T): a stencil's function, and the projection of the source that it is in.
template <class T, class F, class Next>
struct followed_by {
  F f;
  Next next;

  template <class Ex>
  static constexpr void require_callable_on() {
    detail::require_callable_on<Ex, F>();
  }

  template <class Form, class... Args>
  [[nodiscard]] typename Form::type on_host(Args const&... args) const {
    return detail::invoke_on_host<Form>(next, detail::invoke_on_host<as_element<T>>(f, args...));
  }
#ifdef __CUDACC__
  template <class Form, class... Args>
  __device__ __forceinline__ typename Form::type on_device(Args const&... args) const {
    return detail::invoke_on_device<Form>(next,
                                          detail::invoke_on_device<as_element<T>>(f, args...));
  }
#endif
};

}  // namespace FURROW_MODE

template <class T, class Source, class Reach, class F>
inline constexpr bool is_stencil<lazy_stencil<T, Source, Reach, F>> = true;

template <class T, class Source, class Reach, class F>
inline constexpr bool is_layered<lazy_stencil<T, Source, Reach, F>> = Source::has_layers;

template <class T, class Source, class Reach, class F>
inline constexpr int planes_under<lazy_stencil<T, Source, Reach, F>> = Source::planes_read;
template <class T, class F, class Next>
inline constexpr bool is_composite<followed_by<T, F, Next>> = true;

}  // namespace furrow::detail
