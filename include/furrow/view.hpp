// Views of memory that they do not own: view1d, view2d, view3d, zip and counted.
#pragma once

#include <furrow/core.hpp>
#include <furrow/core/views.hpp>
#include <furrow/expr/composite_views.hpp>
