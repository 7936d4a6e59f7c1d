#include "filter/compiled/define.hpp"

COMPILE(box_mean, u8, u8, fw::shape2);
COMPILE(box_mean, float, float, fw::shape2);
COMPILE(box_mean, int, int, fw::shape2);
COMPILE(box_mean, ushort3, ushort3, fw::shape2);
COMPILE3(box_mean, u8, fw::shape2);
