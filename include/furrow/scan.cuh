// inclusive_scan, exclusive_scan and expand.
#pragma once

#include <furrow/array.cuh>
#include <furrow/map/lazy.hpp>
#include <furrow/scan/expand.hpp>
#include <furrow/scan/scan.hpp>
#include <furrow/view.hpp>
