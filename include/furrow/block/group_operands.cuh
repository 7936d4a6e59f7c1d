// The inputs and outputs of a block's or a warp's algorithm, and their checks.
//
// An operand has a `rank`, a shape() of three dimensions, the `values` that it gives a function,
// and load<Length>(position), which returns a packet of each.
#pragma once

#include <furrow/block/group.cuh>
#include <furrow/block/packet.cuh>
#include <furrow/core/overlap.hpp>
#include <furrow/core/source.hpp>

namespace furrow::detail::inline FURROW_MODE {

// ---- Views

// A C array, such as a __shared__ one, counts as its view.
template <class X>
struct group_view : std::remove_const<X> {};

template <class X>
  requires std::is_bounded_array_v<X>
struct group_view<X> {
  using element = std::remove_all_extents_t<X>;
  using type =
      std::conditional_t<std::rank_v<X> == 1, view1d<element>,
                         std::conditional_t<std::rank_v<X> == 2, view2d<element>, view3d<element>>>;
};

template <class X>
using group_view_t = typename group_view<std::remove_reference_t<X>>::type;

template <class X>
__device__ group_view_t<X> as_group_view(X& x) {
  if constexpr (std::rank_v<X> == 3) {
    return {x[0][0], shape3{std::extent_v<X, 0>, std::extent_v<X, 1>, std::extent_v<X, 2>}};
  } else if constexpr (std::rank_v<X> == 2) {
    return {x[0], shape2{std::extent_v<X, 0>, std::extent_v<X, 1>}};
  } else if constexpr (std::rank_v<X> == 1) {
    return {x, std::extent_v<X>};
  } else {
    return x;
  }
}

template <class T>
__device__ view3d<T> as_volume(view1d<T> const& list) {
  return {unchecked_t{}, list.data(), {1, 1, list.size()}, list.size() * size_of<T>, 0};
}

template <class T>
__device__ view3d<T> as_volume(view2d<T> const& image) {
  return {unchecked_t{}, image.data(), {1, image.rows(), image.cols()}, image.pitch().count(), 0};
}

template <class T>
__device__ view3d<T> as_volume(view3d<T> const& volume) {
  return volume;
}

template <class T>
__device__ T* element_address(view3d<T> const& view, index3 at) {
  return detail::advance_bytes(
             view.data(), at.layer * view.layer_pitch().count() + at.row * view.pitch().count()) +
         at.col;
}

template <class T>
__device__ byte_block bytes_of_view(view3d<T> const& view) {
  return {static_cast<index_t>(address_of(view.data())),
          view.rows(),
          view.cols() * size_of<T>,
          view.pitch().count(),
          size_of<T>,
          view.layers(),
          view.layer_pitch().count()};
}

// Whether `out` overlaps `in` in a way that is not allowed. It is inlined, since a call would cost
// a kernel 30 registers or more. For a shared view and a global one, the compiler drops all of it.
template <class In, class Out>
__device__ __forceinline__ bool conflicts(view3d<In> const& in, view3d<Out> const& out,
                                          sharing allowed) {
  if (__isShared(in.data()) != __isShared(out.data())) return false;
  byte_block const read = detail::bytes_of_view(in);
  byte_block const written = detail::bytes_of_view(out);
  return overlap(read, written) && !allows(allowed, read, written);
}

// One view of shared or global memory, or the members of a zip.
template <int Rank, class Indices, class... Ts>
struct view_operand;

template <int Rank, std::size_t... I, class... Ts>
struct view_operand<Rank, std::index_sequence<I...>, Ts...> {
  static constexpr int rank = Rank;
  static constexpr int bytes = (size_of<Ts> + ...);
  static constexpr bool is_writable = !(std::is_const_v<Ts> || ...);
  using values = tuple<std::remove_const_t<Ts>...>;
  using pointers = tuple<std::remove_const_t<Ts>*...>;
  using element_sizes = std::integer_sequence<int, size_of<Ts>...>;
  using form = as_members<std::remove_const_t<Ts>...>;
  template <int Length>
  using packets = tuple<packet<std::remove_const_t<Ts>, Length>...>;

  tuple<view3d<Ts>...> views;

  [[nodiscard]] __device__ shape3 shape() const { return detail::item<0>(views).shape(); }
  [[nodiscard]] __device__ index_t size() const { return count_of(shape()); }

  [[nodiscard]] __device__ __forceinline__ bool is_local() const {
    return ((__isLocal(detail::item<I>(views).data()) != 0) || ...);
  }

  template <int Length>
  __device__ __forceinline__ packets<Length> load(index3 at) const {
    packets<Length> loaded;
    (detail::item<I>(loaded).load(detail::element_address(detail::item<I>(views), at)), ...);
    return loaded;
  }

  template <int Length>
  __device__ __forceinline__ void store(index3 at, packets<Length> const& all) const {
    (detail::item<I>(all).store_anywhere(detail::element_address(detail::item<I>(views), at)), ...);
  }

  // Sets element i of each packet.
  template <int Length>
  __device__ __forceinline__ static void set(packets<Length>& all, int i, values const& each) {
    (detail::item<I>(all).set(i, detail::item<I>(each)), ...);
  }

  // The addresses of a list's members from an index on.
  [[nodiscard]] __device__ __forceinline__ pointers pointers_from(index_t first) const {
    return detail::tuple_of(detail::opaque_pointer(detail::item<I>(views).data() + first)...);
  }

  // Stores element i of each packet.
  template <class Packets>
  __device__ __forceinline__ static void put(pointers const& to, unsigned place, Packets const& all,
                                             int i) {
    (detail::put(detail::item<I>(to) + place, detail::item<I>(all)[i]), ...);
  }

  // Whether one of the first `members` members conflicts with `out`.
  template <class T>
  [[nodiscard]] __device__ __forceinline__ bool conflicts_with(
      view3d<T> const& out, sharing allowed, std::size_t members = sizeof...(Ts)) const {
    return ((I < members && detail::conflicts(detail::item<I>(views), out, allowed)) || ...);
  }

  template <class In>
  [[nodiscard]] __device__ __forceinline__ bool overwrites(In const& in, sharing allowed) const {
    return (in.conflicts_with(detail::item<I>(views), allowed) || ...);
  }

  [[nodiscard]] __device__ __forceinline__ bool overlaps_itself() const {
    return (conflicts_with(detail::item<I>(views), sharing::none, I) || ...);
  }
};

template <class X>
struct operand_type {
  static_assert(sizeof(X*) == 0,
                "furrow: a block or a warp takes device views, zips of those, and C arrays of a "
                "known size; wrap a pointer, dynamic shared memory or an array for a zip in "
                "fw::view1d, and in place of a lazy view pass a function");
};

template <plain_view View>
  requires std::is_same_v<typename View::space, device>
struct operand_type<View>
    : std::type_identity<
          view_operand<rank<View>, std::index_sequence<0>, typename View::element_type>> {};

template <plain_view... Views>
  requires std::is_same_v<typename zip_view<Views...>::space, device>
struct operand_type<zip_view<Views...>>
    : std::type_identity<view_operand<rank<zip_view<Views...>>, std::index_sequence_for<Views...>,
                                      typename Views::element_type...>> {};

template <class X>
using operand_t = typename operand_type<group_view_t<X>>::type;

template <class... Views>
__device__ operand_t<zip_view<Views...>> operand_of_zip(zip_view<Views...> const& zipped) {
  return {detail::with_items(detail::members_of(zipped), [](Views const&... each) {
    return detail::tuple_of(detail::as_volume(each)...);
  })};
}

template <class X>
__device__ operand_t<X> operand_of(X& x) {
  if constexpr (plain_view<group_view_t<X>>) {
    return {detail::tuple_of(detail::as_volume(detail::as_group_view(x)))};
  } else {
    return detail::operand_of_zip(x);
  }
}

// ---- Indices

template <int Rank>
struct index_operand {
  static constexpr int rank = Rank;
  static constexpr int bytes = 0;
  using element_sizes = std::integer_sequence<int>;
  template <int Length>
  using packets =
      std::conditional_t<Rank == 1, tuple<index_run<1>>,
                         std::conditional_t<Rank == 2, tuple<index_run<0>, index_run<1>>,
                                            tuple<index_run<0>, index_run<0>, index_run<1>>>>;

  shape3 sizes;

  [[nodiscard]] __device__ shape3 shape() const { return sizes; }
  [[nodiscard]] __device__ index_t size() const { return count_of(sizes); }

  template <int Length>
  [[nodiscard]] __device__ static packets<Length> load(index3 at) {
    if constexpr (Rank == 1) {
      return detail::tuple_of(index_run<1>{at.col});
    } else if constexpr (Rank == 2) {
      return detail::tuple_of(index_run<0>{at.row}, index_run<1>{at.col});
    } else {
      return detail::tuple_of(index_run<0>{at.layer}, index_run<0>{at.row}, index_run<1>{at.col});
    }
  }
};

__device__ index_operand<1> indices_of(number auto size) { return {{1, 1, size}}; }
__device__ inline index_operand<2> indices_of(shape2 shape) {
  return {{1, shape.rows, shape.cols}};
}
__device__ inline index_operand<3> indices_of(shape3 shape) { return {shape}; }

// ---- Checks. They are those of the host's calls, and stop the kernel where those throw.

// `auto` makes the compiler instantiate it at once, so that its error comes first.
template <class F, class... Ts, std::size_t... K>
__host__ __device__ constexpr auto require_takes_items(
    std::type_identity<indexed_tuple<std::index_sequence<K...>, Ts...>> /*values*/) {
  static_assert(detail::takes<F, Ts...>(),
                "furrow: the function will be called with an element of each input, as "
                "f(Elements const&...), but cannot take them");
  (detail::require_parameter_holds<Ts, typename narrowest_parameter<F, K, Ts...>::type>(), ...);
}

// Stops on a local array, of which each thread has its own copy. The compiler can mostly decide
// this test.
template <class Group, class Operand>
__device__ __forceinline__ void require_common_memory(char const* function,
                                                      Operand const& operand) {
  threads_of<Group>::require(
      !operand.is_local(),
      "furrow::%s: each thread has its own copy of this array; declare it __shared__\n", function);
}

template <class Group, class F, int Rank, class Indices, class... Ts>
__device__ __forceinline__ void require_takes(char const* function,
                                              view_operand<Rank, Indices, Ts...> const& in) {
  detail::require_common_memory<Group>(function, in);
  detail::require_takes_items<F>(
      std::type_identity<indexed_tuple<Indices, std::remove_const_t<Ts>...>>{});
}

template <class F, std::size_t... K>
__device__ __forceinline__ bool holds_indices(shape3 shape, std::index_sequence<K...> /*axes*/) {
  static_assert(detail::takes<F, decltype(index_t{K})...>(),
                "furrow: the function will be called with a fw::index_t for each axis, but cannot "
                "take that");
  index_t const sizes[] = {shape.layers, shape.rows, shape.cols};
  return ((sizes[3 - sizeof...(K) + K] - 1 <= highest_index<F, K, decltype(index_t{K})...>) && ...);
}

template <class Group, class F, int Rank>
__device__ __forceinline__ void require_takes(char const* function, index_operand<Rank> const& in) {
  shape3 const shape = in.shape();
  threads_of<Group>::require((shape.layers | shape.rows | shape.cols) >= 0,
                             "furrow::%s: a size cannot be negative\n", function);
  threads_of<Group>::require(
      detail::holds_indices<F>(shape, std::make_index_sequence<Rank>{}) || in.size() == 0,
      "furrow::%s: the function's parameter cannot hold all indices; make it a fw::index_t\n",
      function);
}

template <class Group, class In, class Out>
__device__ __forceinline__ void require_group_apart(char const* function, In const& in,
                                                    Out const& out, sharing allowed) {
  if constexpr (In::bytes != 0) {
    threads_of<Group>::require(
        !out.overwrites(in, allowed),
        "furrow::%s: an output overlaps another argument; give it memory of its own\n", function);
  }
}

// The operand of an output, whose members must not overlap each other.
template <class Group, class X>
__device__ __forceinline__ operand_t<X> output_of(char const* function, X& x) {
  static_assert(operand_t<X>::is_writable, "furrow: an output cannot be const");
  operand_t<X> const out = detail::operand_of(x);
  detail::require_common_memory<Group>(function, out);
  threads_of<Group>::require(!out.overlaps_itself(),
                             "furrow::%s: the members of an output overlap each other\n", function);
  return out;
}

// For an output that has the shape of the input, and may be the same memory.
template <class Group, class In, class Out>
__device__ __forceinline__ void require_elementwise(char const* function, In const& in,
                                                    Out const& out) {
  static_assert(In::rank == Out::rank,
                "furrow: the input and the output differ in their number of dimensions; use "
                "reshape(), row() or layer() to match them");
  threads_of<Group>::require(
      in.shape() == out.shape(),
      "furrow::%s: the output has another shape than the input; use sub() to match them\n",
      function);
  detail::require_group_apart<Group>(function, in, out, sharing::same_elements);
}

}  // namespace furrow::detail::inline FURROW_MODE
