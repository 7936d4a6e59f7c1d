// Views of memory that they do not own: view1d, view2d, view3d, zip and counted.
#pragma once

#include <furrow/core.hpp>
#include <furrow/view/counted.hpp>
#include <furrow/view/view1d.hpp>
#include <furrow/view/view2d.hpp>
#include <furrow/view/view3d.hpp>
#include <furrow/view/zip.hpp>
