#include "filter/compiled/define.hpp"

COMPILE(correlate, u8, u8, weights<float> const&);
COMPILE(correlate, float, float, weights<float> const&);
COMPILE(correlate, uchar3, uchar3, weights<float> const&);
COMPILE(correlate, u16, double, weights<float> const&);
COMPILE(correlate, u8, u8, weights<double> const&);
COMPILE(correlate, float, float, weights<double> const&);
COMPILE(correlate, u8, u8, fw::separable const&);
COMPILE(correlate, uchar3, float3, fw::separable const&);
COMPILE(correlate, u16, u16, weights<float> const&);
COMPILE(correlate, float, float, fw::separable const&);
