// reduce and reduce_async.
#pragma once

#include <furrow/reduce/reduce.hpp>
#include <furrow/view.hpp>
