#include "differential/chain.cuh"
#include "differential/threads.cuh"

TEST_ON_BOTH("random chains of 2-byte items") { check_chains<chain, Ex, u16>(); }

TEST_ON_BOTH("random chains of 4-byte items") { check_chains<chain, Ex, u32>(); }

TEST_ON_BOTH("random chains of 8-byte items") { check_chains<chain, Ex, u64>(); }
