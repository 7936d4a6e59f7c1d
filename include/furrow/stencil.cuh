// Stencils: border, sampler, pattern, sample, stencil, lazy::stencil and iterate.
#pragma once

#include <furrow/algorithm/iterate.hpp>
#include <furrow/algorithm/sample.hpp>
#include <furrow/algorithm/stencil.hpp>
#include <furrow/array.cuh>
#include <furrow/core/border.hpp>
#include <furrow/core/window.hpp>
#include <furrow/core/window_at.hpp>
#include <furrow/expr/pattern.hpp>
