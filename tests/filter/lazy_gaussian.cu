// lazy::gaussian equals the eager filter.
#include "filter/lazy.cuh"

namespace filter_lazy_gaussian_suite {
namespace {

template <class Ex, class T>
auto any_gaussian(studio<Ex>& s) {
  constexpr double sigmas[] = {0, 0.3, 0.5, 0.75, 1, 1.3, 2, 4, 6};
  double const sigma = sigmas[s.memory.draw(9)];
  return std::pair{[=](auto src, auto out) { compiled::gaussian(Ex{}, src, out, sigma); },
                   [=](auto const& src) { return fw::lazy::gaussian<T>(src, sigma); }};
}

}  // namespace

using namespace lazy_filters;

TEST_ON_BOTH("lazy::gaussian of floats, of any width, into anything and at every few pixels") {
  check_filter<Ex, float, uses::every_way>(any_gaussian<Ex, float>);
}

TEST_ON_BOTH("lazy::gaussian of colours") {
  check_filter<Ex, uchar3, uses::every_way>(any_gaussian<Ex, uchar3>);
}

}  // namespace filter_lazy_gaussian_suite
