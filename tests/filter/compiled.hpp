// The ready-made filters, as every suite calls them. Each is compiled once for each pair of pixel
// types, in compiled/. A pair that is not listed there does not link.
#pragma once

#include <furrow/filter.cuh>

#include "support/types.hpp"

namespace compiled {

template <class Ex, class T>
using in = fw::sampler<T, typename Ex::space>;
template <class Ex, class T>
using out = fw::view2d<T, typename Ex::space>;
template <class Weight>
using weights = fw::view2d<Weight const, fw::host>;

template <class Ex, class T, class Out, class Weights>
void correlate(Ex ex, in<Ex, T> const& src, out<Ex, Out> to, Weights const& by);
template <class Ex, class T, class Out>
void gaussian(Ex ex, in<Ex, T> const& src, out<Ex, Out> to, double sigma);
template <class Ex, class T, class Out>
void box_mean(Ex ex, in<Ex, T> const& src, out<Ex, Out> to, fw::shape2 box);
template <class Ex, class T, class Out, class Shape>
void erode(Ex ex, in<Ex, T> const& src, out<Ex, Out> to, Shape const& shape);
template <class Ex, class T, class Out, class Shape>
void dilate(Ex ex, in<Ex, T> const& src, out<Ex, Out> to, Shape const& shape);
template <class Ex, class T, class Out, class Shape>
void opening(Ex ex, in<Ex, T> const& src, out<Ex, Out> to, Shape const& shape);
template <class Ex, class T, class Out, class Shape>
void closing(Ex ex, in<Ex, T> const& src, out<Ex, Out> to, Shape const& shape);
template <int R, class Ex, class T, class Out>
void median(Ex ex, in<Ex, T> const& src, out<Ex, Out> to);
template <class Ex, class T, class Out>
void lbp(Ex ex, in<Ex, T> const& src, out<Ex, Out> to, fw::lbp_options const& options);

// The same on a 3D sampler.

template <class Ex, class T>
struct sampler3 {
  using type = decltype(fw::sampler(fw::view3d<T, typename Ex::space>{}, fw::border::clamp));
};
template <class Ex, class T>
using in3 = typename sampler3<Ex, T>::type;
template <class Ex, class T>
using out3 = fw::view3d<T, typename Ex::space>;

template <class Ex, class T, class Weights>
void correlate(Ex ex, in3<Ex, T> const& src, out3<Ex, T> to, Weights const& by);
template <class Ex, class T, class Sigma>
void gaussian(Ex ex, in3<Ex, T> const& src, out3<Ex, T> to, Sigma const& sigma);
template <class Ex, class T>
void erode(Ex ex, in3<Ex, T> const& src, out3<Ex, T> to, fw::pattern const& taps);
template <class Ex, class T>
void opening(Ex ex, in3<Ex, T> const& src, out3<Ex, T> to, fw::pattern const& taps);
template <class Ex, class T>
void box_mean(Ex ex, in3<Ex, T> const& src, out3<Ex, T> to, fw::shape2 box);
template <int R, class Ex, class T>
void median(Ex ex, in3<Ex, T> const& src, out3<Ex, T> to);
template <class Ex, class T>
void lbp(Ex ex, in3<Ex, T> const& src, out3<Ex, T> to, fw::lbp_options const& options);
/// By stencil3.
template <class Ex, class T>
void laplace(Ex ex, in3<Ex, T> const& src, out3<Ex, T> to);

}  // namespace compiled
