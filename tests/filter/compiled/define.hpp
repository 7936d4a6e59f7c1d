// The definitions of compiled.hpp, and macros that instantiate one.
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
void box_mean(Ex ex, in<Ex, T> const& src, out<Ex, Out> to, fw::shape2 box) {
  fw::box_mean(ex, src, to, box);
}

template <class Ex, class T, class Out, class Shape>
void erode(Ex ex, in<Ex, T> const& src, out<Ex, Out> to, Shape const& shape) {
  fw::erode(ex, src, to, shape);
}

template <class Ex, class T, class Out, class Shape>
void dilate(Ex ex, in<Ex, T> const& src, out<Ex, Out> to, Shape const& shape) {
  fw::dilate(ex, src, to, shape);
}

template <class Ex, class T, class Out, class Shape>
void opening(Ex ex, in<Ex, T> const& src, out<Ex, Out> to, Shape const& shape) {
  fw::opening(ex, src, to, shape);
}

template <class Ex, class T, class Out, class Shape>
void closing(Ex ex, in<Ex, T> const& src, out<Ex, Out> to, Shape const& shape) {
  fw::closing(ex, src, to, shape);
}

template <int R, class Ex, class T, class Out>
void median(Ex ex, in<Ex, T> const& src, out<Ex, Out> to) {
  fw::median<R>(ex, src, to);
}

template <class Ex, class T, class Out>
void lbp(Ex ex, in<Ex, T> const& src, out<Ex, Out> to, fw::lbp_options const& options) {
  fw::lbp(ex, src, to, options);
}

template <class Ex, class T, class Weights>
void correlate(Ex ex, in3<Ex, T> const& src, out3<Ex, T> to, Weights const& by) {
  fw::correlate(ex, src, to, by);
}

template <class Ex, class T, class Sigma>
void gaussian(Ex ex, in3<Ex, T> const& src, out3<Ex, T> to, Sigma const& sigma) {
  fw::gaussian(ex, src, to, sigma);
}

template <class Ex, class T>
void erode(Ex ex, in3<Ex, T> const& src, out3<Ex, T> to, fw::pattern const& taps) {
  fw::erode(ex, src, to, taps);
}

template <class Ex, class T>
void opening(Ex ex, in3<Ex, T> const& src, out3<Ex, T> to, fw::pattern const& taps) {
  fw::opening(ex, src, to, taps);
}

template <class Ex, class T>
void box_mean(Ex ex, in3<Ex, T> const& src, out3<Ex, T> to, fw::shape2 box) {
  fw::box_mean(ex, src, to, box);
}

template <int R, class Ex, class T>
void median(Ex ex, in3<Ex, T> const& src, out3<Ex, T> to) {
  fw::median<R>(ex, src, to);
}

template <class Ex, class T>
void lbp(Ex ex, in3<Ex, T> const& src, out3<Ex, T> to, fw::lbp_options const& options) {
  fw::lbp(ex, src, to, options);
}

struct seven_points {
  FURROW_HOST_DEVICE float operator()(fw::window3<float, 1> w) const {
    return w(-1, 0, 0) + w(1, 0, 0) + w(0, -1, 0) + w(0, 1, 0) + w(0, 0, -1) + w(0, 0, 1) -
           6 * w(0, 0, 0);
  }
};

template <class Ex, class T>
void laplace(Ex ex, in3<Ex, T> const& src, out3<Ex, T> to) {
  fw::stencil3<1>(ex, src, to, seven_points{});
}

}  // namespace compiled

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names and types
#define COMPILE_FOR(Ex, filter, T, Out, ...) \
  template void compiled::filter(Ex, in<Ex, T> const&, out<Ex, Out> __VA_OPT__(, ) __VA_ARGS__)
#define COMPILE3_FOR(Ex, filter, T, ...) \
  template void compiled::filter(Ex, in3<Ex, T> const&, out3<Ex, T> __VA_OPT__(, ) __VA_ARGS__)
// NOLINTEND(bugprone-macro-parentheses)

/// COMPILE(filter, T, Out, the types of its further parameters...), for each executor. COMPILE3 is
/// for a 3D sampler, and has no Out.
#ifdef WITHOUT_KERNELS
#define COMPILE(...) COMPILE_FOR(fw::cpu, __VA_ARGS__)
#define COMPILE3(...) COMPILE3_FOR(fw::cpu, __VA_ARGS__)
#else
#define COMPILE3(...)                 \
  COMPILE3_FOR(fw::cpu, __VA_ARGS__); \
  COMPILE3_FOR(fw::gpu, __VA_ARGS__)
#define COMPILE(...)                 \
  COMPILE_FOR(fw::cpu, __VA_ARGS__); \
  COMPILE_FOR(fw::gpu, __VA_ARGS__)
#endif
