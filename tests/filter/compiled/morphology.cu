#include "filter/compiled/define.hpp"

COMPILE(erode, u8, u8, fw::pattern const&);
COMPILE(erode, u16, u16, fw::pattern const&);
COMPILE(erode, float, float, fw::pattern const&);
COMPILE(dilate, u8, u8, fw::pattern const&);
COMPILE(dilate, uchar3, uchar3, fw::pattern const&);
COMPILE(dilate, float, float, fw::pattern const&);
COMPILE(erode, u8, u8, fw::footprint const&);
COMPILE(erode, float, float, fw::footprint const&);
COMPILE(erode, double, float, fw::footprint const&);
COMPILE(dilate, u8, u8, fw::footprint const&);
COMPILE(dilate, uchar3, uchar3, fw::footprint const&);
COMPILE(dilate, float, float, fw::footprint const&);
COMPILE(opening, u8, u8, fw::pattern const&);
COMPILE(opening, u8, u8, fw::footprint const&);
COMPILE(opening, float, float, fw::footprint const&);
COMPILE(closing, u8, u8, fw::footprint const&);
COMPILE(closing, float, float, fw::footprint const&);
