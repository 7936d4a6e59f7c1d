#include "differential/chain.cuh"
#include "differential/threads.cuh"

TEST_ON_BOTH("random chains of bytes, filters among them") { check_chains<chain, Ex, u8>(); }
