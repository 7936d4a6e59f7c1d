// The blobs of a mask: label and measure_blobs.
#pragma once

#include <furrow/algorithm/label.hpp>
#include <furrow/algorithm/lazy.hpp>
#include <furrow/array.cuh>
