// 2D jobs that are larger than the GPU's memory, a band of rows at a time.
#pragma once

#include <furrow/algorithm/bands.hpp>
#include <furrow/engine/bands/plan.hpp>
#include <furrow/stencil.cuh>
