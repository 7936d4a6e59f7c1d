// The blobs of a mask: label and measure_blobs.
#pragma once

#include <furrow/array.cuh>
#include <furrow/label/label.hpp>
#include <furrow/label/measure_blobs.hpp>
#include <furrow/map/lazy.hpp>
