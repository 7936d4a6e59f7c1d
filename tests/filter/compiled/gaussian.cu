#include "filter/compiled/define.hpp"

COMPILE(gaussian, u8, u8, double);
COMPILE(gaussian, uchar3, uchar3, double);
COMPILE(gaussian, float, float, double);
COMPILE(gaussian, double, double, double);
COMPILE(gaussian, index_t, index_t, double);
