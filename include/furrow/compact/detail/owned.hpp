// New arrays for the forms of compaction that own their result.
#pragma once

#include <furrow/array/make_array.hpp>
#include <furrow/view/zip.hpp>
#include <tuple>
#include <type_traits>

namespace furrow::detail {

// An array of `size` items like those of `in`; for a zip, a std::tuple of arrays.
template <class Ex, class Source>
auto allocate_like(char const* function, Ex ex, Source const& /*in*/, index_t size) {
  return [&]<class... Ts>(std::type_identity<tuple<Ts...>> /*members*/) {
    if constexpr (sizeof...(Ts) == 1) {
      return detail::allocate_array<Ts...>(function, ex, size);
    } else {
      return std::tuple{detail::allocate_array<Ts>(function, ex, size)...};
    }
  }(std::type_identity<typename value_types<Source>::type>{});
}

template <class T, class Space>
view1d<T, Space> view_of_owned(array1d<T, Space>& owned) {
  return owned.view();
}

template <class... Arrays>
auto view_of_owned(std::tuple<Arrays...>& owned) {
  return std::apply([](Arrays&... members) { return furrow::zip(members...); }, owned);
}

// Counting first and filling after rely on the predicate giving the same answers twice.
inline void require_same_count(char const* function, index_t counted, index_t kept) {
  if (counted == kept) return;
  throw error(message(function, "the predicate held for ", counted, " items and then for ", kept,
                      "; this form calls it twice, and compact or split with outputs only once"));
}

}  // namespace furrow::detail
