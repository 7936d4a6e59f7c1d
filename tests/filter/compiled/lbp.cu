#include "filter/compiled/define.hpp"

COMPILE(lbp, u8, u8, fw::lbp_options const&);
COMPILE(lbp, u8, u32, fw::lbp_options const&);
COMPILE(lbp, float, u64, fw::lbp_options const&);
COMPILE(lbp, uchar3, uchar3, fw::lbp_options const&);
