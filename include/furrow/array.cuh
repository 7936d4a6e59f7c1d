// Owning arrays, upload and download. They and the loops always come together.
#pragma once

#include <furrow/launch.cuh>
