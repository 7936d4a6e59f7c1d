#include "differential/chain.cuh"
#include "differential/threads.cuh"

TEST_ON_BOTH("random chains of 3-byte items") { check_chains<chain, Ex, blob<3>>(); }

TEST_ON_BOTH("random chains of 12-byte items") { check_chains<chain, Ex, blob<12, 4>>(); }
