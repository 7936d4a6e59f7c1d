// Views of memory that they do not own: view1d, view2d, view3d, zip, counted, sampler and appender.
#pragma once

#include <furrow/core.hpp>
#include <furrow/core/views.hpp>
#include <furrow/expr/appender.hpp>
#include <furrow/expr/composite_views.hpp>
#include <furrow/expr/sampler.hpp>
