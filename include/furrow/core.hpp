// Index types, errors, executors, the memory resource, and arithmetic on pixels.
#pragma once

#include <furrow/core/channelwise.hpp>
#include <furrow/core/config.hpp>
#include <furrow/core/error.hpp>
#include <furrow/core/executor.hpp>
#include <furrow/core/index.hpp>
#include <furrow/core/saturate.hpp>
#include <furrow/core/stream.hpp>
#include <furrow/core/version.hpp>
