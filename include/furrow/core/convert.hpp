// The forms of a result, which convert what a user's function returns into what a sink takes. A
// form, such as as_value<T>, names its `type`, and converts to it by on_host or on_device. A
// conversion may run the user's code, so it needs both versions, as invoke.hpp explains.
#pragma once

#include <furrow/core/numbers.hpp>
#include <furrow/core/tuple.hpp>

namespace furrow::detail::inline FURROW_MODE {

// The members of a user's struct are unknown, so any struct aligned to more than a byte counts.
template <class T>
inline constexpr bool may_hold_floats =
    has_channels<T> ? is_floating<channel_t<T>>
                    : std::is_class_v<T> && alignof(T) > 1 && !std::is_same_v<T, index2> &&
                          !std::is_same_v<T, index3>;

// Keeps the compiler from fusing the multiplication that produced `value` into an addition that
// uses it. An FMA does not round the product, so the sum would differ from that of a stored value.
//
// ptxas fuses across an empty asm, so on the GPU each barrier is an instruction that changes
// nothing. Adding -0 is free after a multiplication, which fuses with it instead. That needs PTX,
// since __fadd_rn never fuses and a plain addition of -0 is optimized away.
template <class T>
FURROW_ACCESSOR T rounded(T value) {
#ifdef __CUDA_ARCH__
  if constexpr (std::is_same_v<T, float>) {
    asm("add.f32 %0, %0, 0f80000000;" : "+f"(value));
  } else if constexpr (std::is_same_v<T, double>) {
    asm("add.f64 %0, %0, 0d8000000000000000;" : "+d"(value));
  } else if constexpr (has_channels<T> && std::is_floating_point_v<channel_t<T>>) {
    auto const parts = detail::split_channels(value);
    return detail::pixel_by_channel<T>([&](int c) { return detail::rounded(parts.at[c]); });
  } else if constexpr (may_hold_floats<T>) {
    std::uint32_t words[(sizeof(T) + 3) / 4] = {};
    FURROW_MEMCPY(words, static_cast<void const*>(&value), sizeof(T));
#pragma unroll
    for (std::uint32_t& word : words) asm("lop3.b32 %0, %0, 0, 0, 0xF0;" : "+r"(word));
    FURROW_MEMCPY(static_cast<void*>(&value), words, sizeof(T));
  }
#elif defined(__FP_FAST_FMAF)  // only a CPU with FMA fuses
  if constexpr (may_hold_floats<T>) asm("" : : "r"(&value) : "memory");
#endif
  return value;
}

// For a function that is called for its effects, and may return anything or nothing.
struct as_nothing {
  using type = void;
};

struct as_bool {
  using type = bool;

  template <class Result>
  FURROW_HOST static bool on_host(Result&& result) {
    return static_cast<bool>(std::forward<Result>(result));
  }
  template <class Result>
  __device__ __forceinline__ static bool on_device(Result&& result) {
    return static_cast<bool>(std::forward<Result>(result));
  }
};

// The part of a conversion to T that runs none of the user's code. It converts a number, and stops
// a checked build if a T cannot hold it. Any other result is passed through by reference.
template <class T, class Result>
FURROW_ACCESSOR decltype(auto) convert_if_number(Result const& result) {
  static_assert(!(is_floating<Result> && std::is_integral_v<T>),
                "furrow: a floating-point value would be cut off to fit an integer output; round "
                "it with fw::saturate<T>(x)");
  if constexpr (is_number<Result> && is_number<T>) {
    detail::check_holds<T>(result);
    return detail::number_cast<T>(result);
  } else {
    static_assert(std::is_convertible_v<Result const&, T>,
                  "furrow: the value does not convert to the output's element type");
    return result;
  }
}

template <class T>
struct as_value {
  using type = T;

  template <class Result>
  FURROW_HOST static T on_host(Result const& result) {
    return static_cast<T>(detail::convert_if_number<T>(result));
  }
  template <class Result>
  __device__ __forceinline__ static T on_device(Result const& result) {
    return static_cast<T>(detail::convert_if_number<T>(result));
  }
};

#ifdef __CUDACC__
// A constant or an `init` that a kernel passes, as a T. Where host code would throw, it stops in
// any build.
template <class T, class Value>
__device__ __forceinline__ T argument_as(Value const& value) {
  if constexpr (is_number<T> && std::is_enum_v<Value> && integer_value<Value>) {
    return detail::argument_as<T>(+value);
  } else {
    if constexpr (is_number<T> && is_number<Value> && narrows<Value, T>) {
      if (!detail::holds<T>(value)) detail::stop_for_value(value);
    }
    return as_value<T>::on_device(value);
  }
}
#endif

// The element of a lazy view: a T with exactly the value that it would have if stored.
template <class T>
struct as_element {
  using type = T;

  template <class Result>
  FURROW_HOST static T on_host(Result const& result) {
    return detail::rounded(as_value<T>::on_host(result));
  }
  template <class Result>
  __device__ __forceinline__ static T on_device(Result const& result) {
    return detail::rounded(as_value<T>::on_device(result));
  }
};

template <class Result>
inline constexpr bool is_std_array = false;
template <class T, std::size_t Size>
inline constexpr bool is_std_array<std::array<T, Size>> = true;

// Calls use(members...) with the Count members of `result`, or use(result) if Count is 1.
FURROW_EITHER_SIDE
template <std::size_t Count, class Result, class Use>
FURROW_ACCESSOR auto with_members(Result const& result, Use use) {
  static_assert(Count <= 8, "furrow: a function's zipped output has at most eight members");
  static_assert(Count == 1 || std::is_class_v<Result> || std::is_array_v<Result>,
                "furrow: for a zipped output, return an aggregate with a member for each view");
  if constexpr (Count == 1) {
    return use(result);
  } else if constexpr (is_tuple<Result>) {
    return detail::with_items(result, use);
  } else if constexpr (is_std_array<Result>) {  // whose `get` is host code
    using elements = typename Result::value_type const[std::tuple_size_v<Result>];
    return detail::with_members<Count>(reinterpret_cast<elements&>(result), use);
  } else if constexpr (Count == 2) {
    auto const& [a, b] = result;
    return use(a, b);
  } else if constexpr (Count == 3) {
    auto const& [a, b, c] = result;
    return use(a, b, c);
  } else if constexpr (Count == 4) {
    auto const& [a, b, c, d] = result;
    return use(a, b, c, d);
  } else if constexpr (Count == 5) {
    auto const& [a, b, c, d, e] = result;
    return use(a, b, c, d, e);
  } else if constexpr (Count == 6) {
    auto const& [a, b, c, d, e, f] = result;
    return use(a, b, c, d, e, f);
  } else if constexpr (Count == 7) {
    auto const& [a, b, c, d, e, f, g] = result;
    return use(a, b, c, d, e, f, g);
  } else {
    auto const& [a, b, c, d, e, f, g, h] = result;
    return use(a, b, c, d, e, f, g, h);
  }
}

// One value per output, each in its own form: the result itself, or for a zip its members.
template <class... Forms>
struct as_each {
  using type = tuple<typename Forms::type...>;

  template <class Result>
  FURROW_HOST static type on_host(Result const& result) {
    return detail::with_members<sizeof...(Forms)>(result, [](auto const&... members) {
      return detail::tuple_of(Forms::on_host(members)...);
    });
  }

  template <class Result>
  __device__ __forceinline__ static type on_device(Result const& result) {
    if constexpr (sizeof...(Forms) > 1 && !is_std_array<Result> &&
                  requires { std::tuple_size<Result>::value; }) {
      return by_get(result, std::index_sequence_for<Forms...>{});
    } else {
      return detail::with_members<sizeof...(Forms)>(result, convert_on_device{});
    }
  }

 private:
  struct convert_on_device {
    template <class... Members>
    __device__ __forceinline__ type operator()(Members const&... members) const {
      return detail::tuple_of(Forms::on_device(members)...);
    }
  };

  // Calls `get` as a structured binding would, but from __device__ code, as it may be the user's.
  template <class Result, std::size_t... I>
  __device__ __forceinline__ static type by_get(Result const& result,
                                                std::index_sequence<I...> /*members*/) {
    static_assert(std::tuple_size<Result>::value == sizeof...(Forms),
                  "furrow: for a zipped output, return a tuple with a member for each view");
    if constexpr (requires { result.template get<0>(); }) {
      return convert_on_device{}(result.template get<I>()...);
    } else {
      return convert_on_device{}(get<I>(result)...);
    }
  }
};

template <class... Ts>
using as_members = as_each<as_value<Ts>...>;

}  // namespace furrow::detail::inline FURROW_MODE
