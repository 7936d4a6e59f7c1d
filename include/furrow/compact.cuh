// Stable stream compaction: compact, split, partition, where and count.
#pragma once

#include <furrow/array.cuh>
#include <furrow/compact/compact.hpp>
#include <furrow/compact/count.hpp>
#include <furrow/compact/predicates.hpp>
#include <furrow/compact/split.hpp>
#include <furrow/compact/where.hpp>
