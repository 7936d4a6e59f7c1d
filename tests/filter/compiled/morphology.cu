#include "filter/compiled/define.hpp"

COMPILE(erode, u8, u8, fw::pattern const&);
COMPILE(erode, u16, u16, fw::pattern const&);
COMPILE(erode, float, float, fw::pattern const&);
COMPILE(dilate, u8, u8, fw::pattern const&);
COMPILE(dilate, uchar3, uchar3, fw::pattern const&);
COMPILE(dilate, float, float, fw::pattern const&);
