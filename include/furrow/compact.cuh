// Stable stream compaction: compact, split, partition, where, count, unique and run_lengths; and
// its inverse, expand.
#pragma once

#include <furrow/array.cuh>
#include <furrow/compact/compact.hpp>
#include <furrow/compact/count.hpp>
#include <furrow/compact/predicates.hpp>
#include <furrow/compact/split.hpp>
#include <furrow/compact/unique.hpp>
#include <furrow/compact/where.hpp>
#include <furrow/scan/expand.hpp>
