// Stencils: border, sampler, pattern, sample, stencil, lazy::stencil and iterate.
#pragma once

#include <furrow/array.cuh>
#include <furrow/stencil/border.hpp>
#include <furrow/stencil/iterate.hpp>
#include <furrow/stencil/lazy.hpp>
#include <furrow/stencil/pattern.hpp>
#include <furrow/stencil/sample.hpp>
#include <furrow/stencil/sampler.hpp>
#include <furrow/stencil/stencil.hpp>
#include <furrow/stencil/window.hpp>
