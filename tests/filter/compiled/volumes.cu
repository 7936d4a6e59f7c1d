#include "filter/compiled/define.hpp"

COMPILE3(gaussian, float, fw::sigmas const&);
COMPILE3(gaussian, u8, fw::sigmas const&);
COMPILE3(correlate, float, fw::separable const&);
COMPILE3(correlate, u8, weights<float> const&);
COMPILE3(erode, u8, fw::pattern const&);
COMPILE3(opening, u8, fw::pattern const&);
COMPILE3(median<1>, u8);
COMPILE3(lbp, u8, fw::lbp_options const&);
COMPILE3(laplace, float);
