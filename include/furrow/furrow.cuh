// All of furrow. Including only the families that a file uses compiles faster.
#pragma once

#include <furrow/array.cuh>
#include <furrow/bands.cuh>
#include <furrow/compact.cuh>
#include <furrow/core.hpp>
#include <furrow/device.cuh>
#include <furrow/filter.cuh>
#include <furrow/label.cuh>
#include <furrow/launch.cuh>
#include <furrow/reduce.cuh>
#include <furrow/scan.cuh>
#include <furrow/stencil.cuh>
#include <furrow/view.hpp>
