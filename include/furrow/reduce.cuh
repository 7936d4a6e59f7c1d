// reduce, reduce_async and reduced.
#pragma once

#include <furrow/map/lazy.hpp>
#include <furrow/reduce/reduce.hpp>
#include <furrow/view.hpp>
