// 2D jobs that are larger than the GPU's memory, a band of rows at a time.
#pragma once

#include <furrow/bands/band.hpp>
#include <furrow/bands/for_each_band.hpp>
#include <furrow/stencil.cuh>
