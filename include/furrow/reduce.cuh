// reduce and reduced; sum, argmin and argmax; reductions by rows, columns and layers; histogram.
#pragma once

#include <furrow/algorithm/histogram.hpp>
#include <furrow/algorithm/lazy.hpp>
#include <furrow/algorithm/reduce.hpp>
#include <furrow/algorithm/reduce_lines.hpp>
#include <furrow/array.cuh>
#include <furrow/view.hpp>
