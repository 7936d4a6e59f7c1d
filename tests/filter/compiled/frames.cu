// As PyTorch builds its extensions.
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the names are CUDA's
#define __CUDA_NO_HALF_OPERATORS__
#define __CUDA_NO_HALF_CONVERSIONS__
#define __CUDA_NO_BFLOAT16_CONVERSIONS__
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "filter/compiled/define.hpp"

COMPILE(correlate, __half, __half, fw::separable const&);
COMPILE(correlate, uchar4, uchar4, fw::separable const&);
COMPILE(box_mean, __nv_bfloat16, __half, fw::shape2);
COMPILE(dilate, __half, __half, fw::footprint const&);
COMPILE(erode, uchar4, uchar4, fw::footprint const&);
COMPILE(median<1>, __nv_bfloat16, __nv_bfloat16);
COMPILE(median<2>, uchar4, uchar4);
