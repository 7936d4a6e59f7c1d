#include "filter/compiled/define.hpp"

COMPILE(median<0>, u8, u8);
COMPILE(median<1>, u8, u8);
COMPILE(median<2>, u8, u8);
COMPILE(median<3>, u8, u8);
COMPILE(median<4>, u8, u8);
COMPILE(median<1>, uchar3, uchar3);
COMPILE(median<1>, u16, u16);
COMPILE(median<1>, std::int16_t, std::int16_t);
COMPILE(median<4>, std::int16_t, std::int16_t);
COMPILE(median<1>, float, float);
COMPILE(median<2>, float, float);
COMPILE(median<4>, float, float);
COMPILE(median<1>, double, double);
