// Index types, errors, executors, the memory resource, and arithmetic on pixels.
#pragma once

#include <furrow/core/channelwise.hpp>
#include <furrow/core/config.hpp>
#include <furrow/core/index.hpp>
#include <furrow/core/numbers.hpp>
#include <furrow/runtime/error.hpp>
#include <furrow/runtime/executor.hpp>
