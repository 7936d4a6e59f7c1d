// Makes a user's function the projection of a source, after checking that it takes the source's
// values and that its parameters hold the indices.
//
// A projection is a tree: a function of members, each of which is a leaf or such a function in
// turn. A lazy map is only that tree, evaluated on the leaves' values wherever an engine has loaded
// them.
#pragma once

#include <atomic>
#include <furrow/core/invoke.hpp>
#include <furrow/expr/source.hpp>

#ifdef __CUDACC__
#include <furrow/block/threads.cuh>
#endif

namespace furrow::detail {

// A number for a lazy map or a stage, which only its copies share. A shared library may have a
// counter of its own, so each starts from a hash of its address.
inline std::uint64_t next_serial() {
  static std::atomic<std::uint64_t> last{address_of(&last) * 0x9E37'79B9'7F4A'7C15};
  return last.fetch_add(1, std::memory_order_relaxed);
}

inline namespace FURROW_MODE {

// The index of member K's first leaf.
template <std::size_t K, class... Members>
inline constexpr std::size_t first_leaf_of = [] {
  constexpr std::size_t counts[] = {Members::leaves...};
  std::size_t before = 0;
  for (std::size_t k = 0; k != K; ++k) before += counts[k];
  return before;
}();

// The value of member K of `each`, whose leaves start at item First of `leaves`. Host and device
// code stay apart, as invoke.hpp explains.
template <std::size_t K, std::size_t First = 0, class... Members, class Leaves>
decltype(auto) member_on_host(tuple<Members...> const& each, Leaves const& leaves) {
  using member = item_t<K, tuple<Members...>>;
  constexpr std::size_t first = First + first_leaf_of<K, Members...>;
  if constexpr (is_composite<member>) {
    return detail::item<K>(each).template apply_on_host<typename member::form, first>(
        leaves, typename member::arguments{});
  } else {
    return detail::item<first>(leaves);
  }
}

template <std::size_t K, std::size_t First = 0, class... Members, class Leaves>
__device__ __forceinline__ decltype(auto) member_on_device(tuple<Members...> const& each,
                                                           Leaves const& leaves) {
  using member = item_t<K, tuple<Members...>>;
  constexpr std::size_t first = First + first_leaf_of<K, Members...>;
  if constexpr (is_composite<member>) {
    return detail::item<K>(each).template apply_on_device<typename member::form, first>(
        leaves, typename member::arguments{});
  } else {
    return detail::item<first>(leaves);
  }
}

// f(members...) as a T. At the root of a source's projection T is void, and the sink chooses the
// form of the result.
template <class T, class F, class... Members>
struct computed {
  using value_type = T;
  using form = as_element<T>;
  using arguments = std::index_sequence_for<Members...>;
  static constexpr std::size_t leaves = (Members::leaves + ...);

  F f;
  tuple<Members...> of;
  std::uint64_t serial = 0;  // of a lazy view, by which two stencils find that they share it

  template <class Ex>
  static constexpr void require_callable_on() {
    detail::require_callable_on<Ex, std::remove_cvref_t<F>>();
    (detail::require_callable_on<Ex, Members>(), ...);
  }

  template <class Form, class... Leaves>
  [[nodiscard]] typename Form::type on_host(Leaves const&... values) const {
    return apply_on_host<Form, 0>(tuple<Leaves const&...>{{{values}...}}, arguments{});
  }

  template <class Form, std::size_t First, class Leaves, std::size_t... K>
  [[nodiscard]] typename Form::type apply_on_host(Leaves const& values,
                                                  std::index_sequence<K...> /*members*/) const {
    return detail::invoke_on_host<Form>(f, detail::member_on_host<K, First>(of, values)...);
  }

  template <class Form, class... Leaves>
  __device__ __forceinline__ typename Form::type on_device(Leaves const&... values) const {
    return apply_on_device<Form, 0>(tuple<Leaves const&...>{{{values}...}}, arguments{});
  }

  template <class Form, std::size_t First, class Leaves, std::size_t... K>
  __device__ __forceinline__ typename Form::type apply_on_device(
      Leaves const& values, std::index_sequence<K...> /*members*/) const {
    return detail::invoke_on_device<Form>(f, detail::member_on_device<K, First>(of, values)...);
  }
};

// Fuses the function of a stage with that of its only reader, as next(T(f(arguments))).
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
  template <class Form, class... Args>
  __device__ __forceinline__ typename Form::type on_device(Args const&... args) const {
    return detail::invoke_on_device<Form>(next,
                                          detail::invoke_on_device<as_element<T>>(f, args...));
  }
};

}  // namespace FURROW_MODE

template <class T, class F, class... Members>
inline constexpr bool is_composite<computed<T, F, Members...>> = true;
template <class T, class F, class Next>
inline constexpr bool is_composite<followed_by<T, F, Next>> = true;

inline namespace FURROW_MODE {

// ---- Checking that the parameters hold the indices

// Whether a projection has members of its own, as opposed to taking the leaves directly.
template <class F>
inline constexpr bool has_members = is_composite<F>;
template <class... Members>
inline constexpr bool has_members<members<Members...>> = true;

// The highest value of the position leaf Index that every function in `Of`, a member or a source,
// can hold.
template <class Index, class Of>
inline constexpr index_t index_limit = INT64_MAX;

// The same for Member as argument K of F.
template <class Index, class Member, class F, std::size_t K, class... Args>
inline constexpr index_t argument_limit = index_limit<Index, Member>;
template <class Index, class F, std::size_t K, class... Args>
inline constexpr index_t argument_limit<Index, leaf_member<Index>, F, K, Args...> =
    highest_index<F, K, Args...>;

template <class Index, class F, class... Members, std::size_t... K>
constexpr index_t limit_of_arguments(std::index_sequence<K...> /*members*/) {
  return min(argument_limit<Index, Members, F, K, typename Members::value_type...>...);
}

template <class Index, class T, class F, class... Members>
inline constexpr index_t index_limit<Index, computed<T, F, Members...>> =
    detail::limit_of_arguments<Index, F, Members...>(std::index_sequence_for<Members...>{});

template <class Index, class T, class F, class Next>
inline constexpr index_t index_limit<Index, followed_by<T, F, Next>> = index_limit<Index, F>;

template <class Index, class... Members>
inline constexpr index_t index_limit<Index, members<Members...>> =
    min(index_limit<Index, Members>...);

template <class Index, int Rank, class F, class... Ts>
inline constexpr index_t index_limit<Index, source<Rank, F, Ts...>> = [] {
  if constexpr (sizeof...(Ts) != 0 && (index_leaf<Ts> && ...) && !has_members<F>) {
    return index_limit<Index, computed<void, F, leaf_member<Ts>...>>;
  } else {
    return index_limit<Index, F>;
  }
}();

// Whether a function of the source takes an index in fewer bits than an int has.
template <class Source>
inline constexpr bool has_narrow_indices =
    min(index_limit<row_index, Source>, index_limit<col_index, Source>,
        index_limit<layer_index, Source>, index_limit<layer_row_index, Source>) < INT32_MAX;

[[noreturn]] inline void refuse_index(char const* function, index_t index, index_t most) {
  refuse(function, "the indices go up to ", index,
         ", but the function's parameter holds only up to ", most, "; make it a fw::index_t");
}

[[noreturn]] FURROW_ACCESSOR void stop_for_index(index_t index, index_t most) {
  detail::stop(
      "furrow: the indices go up to %lld, but the function's parameter holds only up to %lld; "
      "make it a fw::index_t\n",
      index, most);
}

#define FURROW_COUNT_MESSAGE                                                                       \
  "furrow::counted: the total is %lld, but there is room for only %lld items; make more room, or " \
  "write fw::counted(items, total, fw::truncated) to take only those\n"

// Calls fail(index, limit) and returns false if an index of `from` exceeds what its parameter
// holds.
FURROW_EITHER_SIDE
template <class Source, class Fail>
FURROW_ACCESSOR bool indices_fit([[maybe_unused]] Source const& from, [[maybe_unused]] Fail fail) {
  [[maybe_unused]] constexpr index_t most_row = index_limit<row_index, Source>;
  constexpr index_t most_col = index_limit<col_index, Source>;
  if constexpr (Source::has_layers) {
    constexpr index3 most{index_limit<layer_index, Source>, index_limit<layer_row_index, Source>,
                          most_col};
    index3 const last{from.over.layers - 1, from.over.layer_rows - 1, from.shape().cols - 1};
    if ((last.layer > most.layer || last.row > most.row || last.col > most.col) &&
        from.size() != 0) {
      last.layer > most.layer ? fail(last.layer, most.layer)
      : last.row > most.row   ? fail(last.row, most.row)
                              : fail(last.col, most.col);
      return false;
    }
  } else if constexpr (most_row != INT64_MAX || most_col != INT64_MAX) {
    // The bound decides the usual case, which saves a kernel from loading the count.
    if (from.shape().rows <= most_row && from.shape().cols <= most_col) [[likely]]
      return true;
    index2 const last{from.over.rows() - 1, from.over.cols() - 1};
    if (last.row >= 0 && last.col >= 0 && (last.row > most_row || last.col > most_col)) {
      last.row > most_row ? fail(last.row, most_row) : fail(last.col, most_col);
      return false;
    }
  }
  return true;
}

#ifdef __CUDACC__
// Every thread of a kernel on a counted input starts with this, and returns if it fails.
__device__ __forceinline__ bool count_fits(extent const& over) {
  if (!over.has_overflowed()) return true;
  if (is_first_thread()) detail::stop(FURROW_COUNT_MESSAGE, *over.limit, over.bound.cols);
  return false;
}

// Checks in a kernel what the host cannot see: the parameters of a __device__ lambda, and a count
// in device memory. Every thread starts with this and returns if it fails. The first thread also
// prints a message and traps.
template <class Source>
__device__ __forceinline__ bool check_positions(Source const& from) {
  if constexpr (Source::is_counted) {
    if (!count_fits(from.over)) return false;
  }
  return detail::indices_fit(from, [](index_t index, index_t most) {
    if (is_first_thread()) stop_for_index(index, most);
  });
}
#endif

// Throws if a function of `from` cannot hold its indices, as far as the host can see.
template <class Source>
void require_indices_fit(char const* function, Source const& from) {
  detail::indices_fit(
      from, [function](index_t index, index_t most) { refuse_index(function, index, most); });
}

// ---- Building projections

template <class Members, class... Leaves>
concept are_leaves = std::is_same_v<Members, tuple<leaf_member<Leaves>...>>;

template <class F, class... Members, std::size_t... K>
auto require_takes_members(std::index_sequence<K...> /*members*/) {
  if constexpr (are_leaves<tuple<Members...>, col_index>) {
    static_assert(detail::takes<F, index_t>(),
                  "furrow: the function will be called as f(fw::index_t i), but cannot take that");
  } else if constexpr (are_leaves<tuple<Members...>, row_index, col_index>) {
    static_assert(detail::takes<F, index_t, index_t>(),
                  "furrow: the function will be called as f(fw::index_t row, fw::index_t col), but "
                  "cannot take those");
  } else if constexpr (are_leaves<tuple<Members...>, layer_index, layer_row_index, col_index>) {
    static_assert(detail::takes<F, index_t, index_t, index_t>(),
                  "furrow: the function will be called as f(fw::index_t layer, fw::index_t row, "
                  "fw::index_t col), but cannot take those");
  } else {
    static_assert(detail::takes<F, typename Members::value_type...>(),
                  "furrow: the function will be called with an element of each input, as "
                  "f(Elements const&...), but cannot take them");
    // An index is checked by its value instead, so bool, which fits anything, stands in for it.
    (detail::require_parameter_holds<
         std::conditional_t<std::is_same_v<Members, leaf_member<col_index>>, bool,
                            typename Members::value_type>,
         typename narrowest_parameter<F, K, typename Members::value_type...>::type>(),
     ...);
  }
}

// The node f(each...), after checking that f takes those members. It stores f as a Held.
template <class T, class Held, class F, class... Members>
auto computed_of(F const& f, tuple<Members...> const& each) {
  detail::require_takes_members<F, Members...>(std::index_sequence_for<Members...>{});
  return computed<T, Held, Members...>{f, each};
}

// Returns `made` after checking its indices, unless its count is on the GPU, where kernels check.
template <class Ex, class Source>
Source checked_indices(char const* function, Source const& made) {
  if (std::is_same_v<Ex, cpu> || made.over.limit == nullptr) {
    detail::require_indices_fit(function, made);
  }
  return made;
}

// The source whose values are f applied to the values of `from`. Whatever the rank of `from`, it is
// in rows, as engines take it. Throws if f's parameters cannot hold the indices.
template <class Ex, int Rank, class... Ts, class F>
auto projected(char const* function, plain_source<Rank, Ts...> const& from, F const& f) {
  detail::require_callable_on<Ex, F>();
  detail::require_takes_members<F, leaf_member<element_t<Ts>>...>(std::index_sequence_for<Ts...>{});
  return detail::checked_indices<Ex>(
      function, source<plain_source<Rank, Ts...>::in_rows, held_function<Ex, F>, Ts...>{
                    from.over, from.leaves, f});
}

template <class Ex, int Rank, class... Members, class... Ts, class F>
auto projected(char const* function, source<Rank, members<Members...>, Ts...> const& from,
               F const& f) {
  detail::require_callable_on<Ex, computed<void, F, Members...>>();
  auto const project = detail::computed_of<void, held_function<Ex, F>>(f, from.project.each);
  return detail::checked_indices<Ex>(
      function, detail::make_source<source<Rank, members<Members...>, Ts...>::in_rows>(
                    from.over, from.leaves, project));
}

}  // namespace FURROW_MODE
}  // namespace furrow::detail
