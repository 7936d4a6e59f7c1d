// Arithmetic on float3 and similar vector types, for which CUDA has no operators.
#pragma once

#include <furrow/core/channels.hpp>

namespace furrow {
namespace detail {

template <class T>
concept real_vector =
    std::is_class_v<T> && has_channels<T> && std::is_floating_point_v<channel_t<T>>;

// Two vectors of one type, or a vector and a number.
template <class A, class B>
concept vector_operands = (real_vector<A> && (std::is_same_v<A, B> || std::is_arithmetic_v<B>)) ||
                          (std::is_arithmetic_v<A> && real_vector<B>);

// The parameter types of the operators that reject integer vectors. They match through a
// conversion, so overload resolution prefers a user's own operators.
struct integer_vector {
  template <class T>
    requires std::is_class_v<T> && has_channels<T> && std::is_integral_v<channel_t<T>>
  FURROW_HOST_DEVICE integer_vector(T const& /*pixel*/) {
    static_assert(real_vector<T>,
                  "furrow::channelwise: arithmetic on integer channels would overflow; convert the "
                  "pixels first, as in fw::saturate<float3>(pixel)");
  }
};

struct any_operand {
  template <has_channels T>
  FURROW_HOST_DEVICE any_operand(T const& /*value*/) {}
};

struct real_operand {
  template <class T>
    requires real_vector<T> || std::is_arithmetic_v<T>
  FURROW_HOST_DEVICE real_operand(T const& /*value*/) {}
};

template <class A, class B, class Op>
FURROW_HOST_DEVICE auto each_channel(A const& a, B const& b, Op op) {
  using vector = std::conditional_t<real_vector<A>, A, B>;
  return detail::pixel_by_channel<vector>([&](int c) {
    return op(static_cast<channel_t<vector>>(detail::channel_of(a, c)),
              static_cast<channel_t<vector>>(detail::channel_of(b, c)));
  });
}

}  // namespace detail

/// `using namespace fw::channelwise;` gives + - * / and their compound assignments to vectors of
/// floats or doubles, such as `sampler::linear` returns. A scalar operand applies to every channel.
/// If a program defines such operators itself, its own are preferred.
namespace channelwise {

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are operators
#define FURROW_CHANNELWISE(op, assign)                                                   \
  template <class A, class B>                                                            \
    requires detail::vector_operands<A, B>                                               \
  [[nodiscard]] FURROW_HOST_DEVICE auto operator op(A const& a, B const& b) {            \
    using channel = detail::channel_t<std::conditional_t<detail::real_vector<A>, A, B>>; \
    return detail::each_channel(a, b, [](channel x, channel y) { return x op y; });      \
  }                                                                                      \
  template <detail::real_vector A, class B>                                              \
    requires detail::vector_operands<A, B>                                               \
  FURROW_HOST_DEVICE A& operator assign(A& a, B const& b) {                              \
    return a = a op b;                                                                   \
  }                                                                                      \
  FURROW_HOST_DEVICE float operator op(detail::integer_vector, detail::any_operand);     \
  FURROW_HOST_DEVICE float operator op(detail::real_operand, detail::integer_vector);    \
  FURROW_HOST_DEVICE float operator assign(detail::integer_vector, detail::any_operand); \
  FURROW_HOST_DEVICE float operator assign(detail::real_operand, detail::integer_vector);
// NOLINTEND(bugprone-macro-parentheses)

FURROW_CHANNELWISE(+, +=)
FURROW_CHANNELWISE(-, -=)
FURROW_CHANNELWISE(*, *=)
FURROW_CHANNELWISE(/, /=)
#undef FURROW_CHANNELWISE

template <detail::real_vector A>
[[nodiscard]] FURROW_HOST_DEVICE A operator-(A const& a) {
  return detail::pixel_by_channel<A>([&](int c) { return -detail::channel_of(a, c); });
}

}  // namespace channelwise
}  // namespace furrow
