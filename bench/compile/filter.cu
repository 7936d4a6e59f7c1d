// One filter, on pixels of one type. Macros choose both.
#include <cstdint>
#include <furrow/filter.cuh>

#ifndef PIXEL
#define PIXEL float
#endif

struct settings {
  double sigma;
  fw::view2d<float const, fw::host> weights;
  fw::pattern taps;
  fw::lbp_options options;
};

void filter(fw::sampler<PIXEL> src, fw::view2d<PIXEL> out, settings const& given) {
#if defined(CORRELATE)
  fw::correlate(fw::gpu{}, src, out, given.weights);
#elif defined(ERODE)
  fw::erode(fw::gpu{}, src, out, given.taps);
#elif defined(MEDIAN)
  fw::median<2>(fw::gpu{}, src, out);
#elif defined(LBP)
  fw::lbp(fw::gpu{}, src, out, given.options);
#else
  fw::gaussian(fw::gpu{}, src, out, given.sigma);
#endif
}
