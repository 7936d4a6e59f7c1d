// inclusive_scan, exclusive_scan and expand.
#pragma once

#include <furrow/algorithm/expand.hpp>
#include <furrow/algorithm/lazy.hpp>
#include <furrow/algorithm/scan.hpp>
#include <furrow/array.cuh>
#include <furrow/view.hpp>
