// reduce and reduced; sum, argmin and argmax; reductions by rows, columns and layers; histogram.
#pragma once

#include <furrow/array.cuh>
#include <furrow/map/lazy.hpp>
#include <furrow/reduce/extrema.hpp>
#include <furrow/reduce/histogram.hpp>
#include <furrow/reduce/lines.hpp>
#include <furrow/reduce/reduce.hpp>
#include <furrow/reduce/sum.hpp>
#include <furrow/view.hpp>
