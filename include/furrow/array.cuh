// Owning arrays, upload and download.
#pragma once

#include <furrow/array/array.hpp>
#include <furrow/array/make_array.hpp>
#include <furrow/array/transfer.hpp>
#include <furrow/launch.cuh>
