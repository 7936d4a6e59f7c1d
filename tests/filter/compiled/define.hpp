// The definitions of compiled.hpp, and a macro that instantiates one.
#pragma once

#include "filter/compiled.hpp"

namespace compiled {

template <class Ex, class T, class Out, class Weights>
void correlate(Ex ex, in<Ex, T> const& src, out<Ex, Out> to, Weights const& by) {
  fw::correlate(ex, src, to, by);
}

template <class Ex, class T, class Out>
void gaussian(Ex ex, in<Ex, T> const& src, out<Ex, Out> to, double sigma) {
  fw::gaussian(ex, src, to, sigma);
}

template <class Ex, class T, class Out>
void erode(Ex ex, in<Ex, T> const& src, out<Ex, Out> to, fw::pattern const& taps) {
  fw::erode(ex, src, to, taps);
}

template <class Ex, class T, class Out>
void dilate(Ex ex, in<Ex, T> const& src, out<Ex, Out> to, fw::pattern const& taps) {
  fw::dilate(ex, src, to, taps);
}

template <int R, class Ex, class T, class Out>
void median(Ex ex, in<Ex, T> const& src, out<Ex, Out> to) {
  fw::median<R>(ex, src, to);
}

template <class Ex, class T, class Out>
void lbp(Ex ex, in<Ex, T> const& src, out<Ex, Out> to, fw::lbp_options const& options) {
  fw::lbp(ex, src, to, options);
}

}  // namespace compiled

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and types
#define COMPILE_FOR(Ex, filter, T, Out, ...) \
  template void compiled::filter(Ex, in<Ex, T> const&, out<Ex, Out> __VA_OPT__(, ) __VA_ARGS__)
// NOLINTEND(bugprone-macro-parentheses)

/// COMPILE(filter, T, Out, the types of its further parameters...), for each executor.
#ifdef WITHOUT_KERNELS
#define COMPILE(...) COMPILE_FOR(fw::cpu, __VA_ARGS__)
#else
#define COMPILE(...)                 \
  COMPILE_FOR(fw::cpu, __VA_ARGS__); \
  COMPILE_FOR(fw::gpu, __VA_ARGS__)
#endif
