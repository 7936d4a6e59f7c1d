// Stable stream compaction: compact, split, partition, where, count, unique and run_lengths; and
// its inverse, expand.
#pragma once

#include <furrow/algorithm/compact.hpp>
#include <furrow/algorithm/expand.hpp>
#include <furrow/algorithm/split.hpp>
#include <furrow/algorithm/unique.hpp>
#include <furrow/algorithm/where.hpp>
#include <furrow/array.cuh>
