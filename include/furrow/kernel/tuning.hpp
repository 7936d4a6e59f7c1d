// The numbers that the engines choose for speed, and what bounds it. They were measured on an H100.
// None decides whether a result is right, but those of reductions and sums fix how floats round.
#pragma once

#include <furrow/core/index.hpp>

namespace furrow::detail::tuning {

// ---- Every kernel

// A block has 2^block_bits threads: few enough to fill any SM evenly, enough to pay for its start.
inline constexpr int block_bits = 8;
// The most blocks that a kernel insists on where an SM has under 2048 threads. Each thread then has
// 128 registers, with which none spills.
inline constexpr int small_sm_blocks = 2;
// The most that a thread holds of one leaf at a time. Larger elements stay in memory.
inline constexpr int max_packet_bytes = 64;
// About what a large GPU runs at once. With less work, threads matter more than steps.
inline constexpr index_t resident_threads = 1 << 18;
// Up to here the launch hides what single elements cost, and a costly function gains from the many
// more threads.
inline constexpr index_t small_work_elements = 1 << 19;

// ---- Counted inputs

// The most blocks that start for work whose size only the device knows. An idle one costs 0.6 ns.
inline constexpr index_t looping_blocks = 1024;
// Unless a share would then be more than so many tiles, which a thread's float sum could not take.
inline constexpr index_t most_tiles_in_share = 64;
// The loop over tiles takes a kernel the registers of so many blocks.
inline constexpr int drawing_resident_blocks = 5;

// ---- The walk over packets

// The threads of a row cover at least a cache line in one access.
inline constexpr int least_row_lanes = 8;
// The most packets that a thread loads before it uses the first; registers bound it.
inline constexpr int max_batch = 4;
// A function of the position alone may be costly and uneven, as the Mandelbrot set is. Packets of
// such short words keep a warp on neighbouring elements, and with no loads cost no bandwidth.
inline constexpr int generated_word_bytes = 4;

// ---- Maps

// What a thread must have in flight to saturate the memory.
inline constexpr int map_bytes_in_flight = 32;
// With no loads to wait for, a thread takes this many packets to pay for finding its place: of
// generated words, or of anything else.
inline constexpr int generated_steps = 16;
inline constexpr int loadless_steps = 4;
// A function that holds a sampler may read along slanted lines, which L1 serves best in compact
// tiles. The image's border makes their cost uneven, so they grow beyond this width only while
// there are so many waves of them.
inline constexpr int sampling_tile_cols = 64;
inline constexpr int sampling_waves = 3;
// Shorter rows leave too many lanes idle. A copy or a fill gains from even one packet a row, but
// any other function may be costly.
inline constexpr int map_least_cols = 16;
inline constexpr int costly_least_packets = 4;

// ---- Transfers

// So many rows of pageable memory, of at most so many bytes, cross the bus faster without gaps.
inline constexpr index_t least_dense_rows = 256;
inline constexpr index_t max_short_row_bytes = 4096;
// A piece of them pays for its calls. One that the host packs stays in its cache.
inline constexpr index_t dense_piece_bytes = 16 << 20;
inline constexpr index_t packed_piece_bytes = 2 << 20;

// ---- Reductions

// Reading alone needs twice the bytes in flight that a map does.
inline constexpr int reduce_bytes_in_flight = 64;
// A thread loads so many partial results at once, if they take no more bytes than this.
inline constexpr int partials_in_flight = 16;
inline constexpr int partial_bytes_in_flight = 256;
// The packets, or on short rows the elements, that make a block's reduction cheap beside its loads.
inline constexpr int reduce_steps = 16;
inline constexpr int reduce_elements_each = 32;
// Tiles are halved only where there would be fewer.
inline constexpr index_t least_reduce_blocks = 256;
// Shorter rows are all edges.
inline constexpr int reduce_least_cols = 64;

// What threads exchange of a result in shared memory bounds its size, by rows, columns or a scan.
inline constexpr int max_exchanged_bytes = 128;
// A thread of a short row takes about so many elements; with more, L1 would be the limit.
inline constexpr int short_row_elements = 8;
// A thread of `reduce_cols` loads words of so many bytes, and so many of them before it uses the
// first. So many threads lie side by side, if there are the rows for the others.
inline constexpr int column_word_bytes = 16;
inline constexpr int column_batch = 8;
inline constexpr int column_lanes = 32;
// Up to here a thread takes one column, or there would be too few of them.
inline constexpr index_t small_column_work = 1 << 23;

// ---- Histograms

// A block's own counters. They hold 256 bins, and one for the ignored items, once for each lane: no
// two lanes then meet in a bank.
inline constexpr int histogram_bytes = 257 * 32 * 4;
// The packets, or elements, over which a thread spreads the cost of clearing and adding up those.
inline constexpr int histogram_steps = 64;
inline constexpr int least_histogram_steps = 8;

// ---- The look-back

// A sector for each tile: the writes of neighbours to one sector would queue up in L2.
inline constexpr int status_alignment = 32;
// Long enough that polling does not crowd the data out of L2.
inline constexpr unsigned poll_interval_ns = 100;

// ---- Scans

// A thread's share of shared memory, for a tile that is as large as lets six blocks share an SM.
inline constexpr int scan_thread_bytes = 144;
inline constexpr int scan_blocks = 6;
// What a thread loads at once through its registers: of packets, or else so many elements.
inline constexpr int scan_bytes_in_flight = 80;
inline constexpr int scan_element_batch = 6;

// ---- Expansions

// The second kernel has a loop around the first's steps, and needs more registers.
inline constexpr int surplus_blocks = 4;
// A tile writes up to so many of its items itself, for each tile that there is, and at most so
// many. With more it would keep the others waiting.
inline constexpr index_t own_items_per_tile = 128;
inline constexpr index_t most_own_items = 1 << 17;
// The rest is shared out in pieces: long enough to pay for scanning a tile's counts again, unless
// that would leave blocks idle.
inline constexpr index_t least_piece_items = 1 << 10;
inline constexpr index_t most_piece_items = 1 << 16;

// ---- Compactions

// A thread's share of shared memory. It makes a 32 KiB tile: an SM then keeps enough bytes in
// flight, and tiles arrive no faster than the look-back resolves them. An SM of sm_75 has 64 KiB,
// and so room for two blocks only if their tiles are a little smaller. The host cuts the tiles, so
// that holds for all the architectures of such a build.
inline namespace FURROW_MODE {
#ifdef __CUDA_ARCH_LIST__
inline constexpr int architectures[] = {__CUDA_ARCH_LIST__};  // from the oldest
inline constexpr int compact_thread_bytes = architectures[0] == 750 ? 112 : 128;
#else
inline constexpr int compact_thread_bytes = 128;
#endif
}  // namespace FURROW_MODE
// Items this small take such a tile longer than an input of up to so many, for each side, can hide.
inline constexpr int short_item_bytes = 2;
inline constexpr index_t short_list_items = 1 << 20;
inline constexpr int short_thread_bytes = 32;
// Where nothing waits in shared memory, a thread's masks bound its share: so many packets of so
// many indices, or so many large items.
inline constexpr int index_packets = 8;
inline constexpr int index_packet_length = 4;
inline constexpr int large_items_each = 4;
// What a thread loads ahead where items are computed on their way; its few registers bound it.
inline constexpr int staging_bytes_in_flight = 64;
// Packets of up to so many items are listed without a loop.
inline constexpr int short_packet_length = 4;
// So are longer ones, for their runs, if more than one item in so many is marked.
inline constexpr int dense_list_divisor = 12;
// The words of a bit mask that a thread takes, or of a short one, and how many bits a warp lists at
// once.
inline constexpr int mask_words_each = 8;
inline constexpr int short_mask_words_each = 2;
inline constexpr index_t short_mask_bits = 1 << 23;
inline constexpr int mask_list_items = 2048;
// Other blocks hide the wait of a look-back, so an SM gets as many as the registers allow.
inline constexpr int one_side_blocks = 6;
inline constexpr int two_side_blocks = 4;
inline constexpr int byte_run_blocks = 5;  // for the lengths of runs of bytes
inline constexpr int staging_blocks = 6;   // for computed items
inline constexpr int mask_blocks = 5;      // for a bit mask
// The cache lines that a warp stores between two tests of its loop.
inline constexpr int lines_in_flight = 4;

// ---- Stencils

// The most that a tile takes of shared memory: what any GPU gives a block without being asked.
inline constexpr int max_tile_bytes = 44 << 10;
// Larger windows take too long to compile unrolled.
inline constexpr int max_patch_radius = 8;
inline constexpr int max_patch_taps = 81;
// A patch stays in the instruction cache, and its results in registers.
inline constexpr int max_patch_side = 8;
inline constexpr int max_patch_instructions = 1700;
inline constexpr int max_patch_result_bytes = 64;
// Four blocks hide each other's loads, but leave a thread only 64 registers. Small pixels take one
// each, so a larger radius or a costlier function of them gets half as many blocks.
inline constexpr int patch_blocks = 4;
inline constexpr int roomy_patch_radius = 2;
inline constexpr int roomy_patch_cost = 64;
// So does a function of 4-byte pixels that costs more than any plain sum, as a 5x5 median does.
inline constexpr int roomy_word_patch_cost = max_patch_taps;
// Patches leave too many threads idle on a third of a tile's rows, or half of its columns.
inline constexpr int thin_rows_divisor = 3;
inline constexpr int thin_cols_divisor = 2;
// A layer of a batch gets at least so many columns of a tile; its margins would outweigh fewer.
inline constexpr int least_folded_cols = 32;
// The largest sum of radii at which bytes are picked by dot products, which are slow to compile.
inline constexpr int max_product_radii = 4;
// The fewest rows over which a thread of a strip spreads the cost of finding its column.
inline constexpr int strip_rows = 8;
// Narrower strips load more halo than pixels.
inline constexpr int least_strip_cols = 8;
// Tiles shrink until there are so many blocks, which fill the GPU.
inline constexpr index_t least_strip_blocks = 512;
inline constexpr index_t least_sample_blocks = 1024;
// The rows over which a thread of `sample` spreads the cost of finding its offsets.
inline constexpr int sample_steps = 32;
inline constexpr int least_sample_steps = 4;
// A tile that holds more pixels than this for each sample is slower than reading the image.
inline constexpr int max_pixels_per_sample = 16;
// The samples at points that a thread loads before it stores the first. The addresses of eight take
// so many registers that only two or three blocks fit.
inline constexpr int point_batch = 4;

// ---- Chains of stencils

// The registers that a thread's patch takes. Three blocks then hide each other's loads, if the
// patch with its surroundings stays within `light_chain_registers`, and otherwise two. Small pixels
// are bound by instructions rather than loads, and gain more from a higher patch.
inline constexpr int chain_registers = 28;
inline constexpr int narrow_chain_registers = 48;
inline constexpr int byte_chain_registers = 64;
inline constexpr int light_chain_registers = 60;
inline constexpr int max_chain_registers = 64;
inline constexpr int least_chain_rows = 4;
// Wider windows, or more shared memory for their rows, leave too little of a tile or of an SM.
inline constexpr int max_chain_radius = 3;
inline constexpr int max_exchange_bytes = 16 << 10;
// The most pixels that tiles hold for each one that they own...
inline constexpr double max_chain_overlap = 2;
// ...and the most taps that they compute in the time that each byte of a pixel takes to move.
inline constexpr double hidden_taps_per_byte = 11.5;
// Where all tiles hold no more than this, a launch costs more than their overlap does.
inline constexpr index_t small_chain_pixels = 1 << 21;
// In a batch nearly all of those lie at an edge, and take longer.
inline constexpr index_t small_batch_chain_pixels = 1 << 19;

// ---- Steps of one stencil

// The patch fills half of the 128 registers that a thread of two blocks has. On a small image, half
// of that gives every SM a tile.
inline constexpr int step_blocks = 2;
inline constexpr int step_registers = 64;
inline constexpr int small_step_registers = 32;
// What the large patch may spill and still be the faster one.
inline constexpr int step_spill_bytes = 96;
// A function that has captured a few views.
inline constexpr int max_rehearsed_bytes = 256;
// Fewer columns would make shuffles a third of the work.
inline constexpr int least_step_cols = 4;
// The rows that get their sides at once; registers bound it.
inline constexpr int widened_rows = 4;
// What the steps of a pass reach together. More would cost more in overlap than it saves in loads,
// or on a small image in launches.
inline constexpr int step_margin = 8;
inline constexpr int small_step_margin = 16;
// Smaller pixels take longer to compute one by one than to move.
inline constexpr int least_step_bytes = 4;

// ---- Stencils of volumes

// A thread's brick has so many layers, and up to so many rows and columns. It then fits the
// registers of so many blocks, and L2 serves each voxel about twice.
inline constexpr int brick_layers = 2;
inline constexpr int max_brick_rows = 4;
inline constexpr int max_brick_cols = 4;
inline constexpr int brick_blocks = 2;
// The rows are halved beyond each of these windows, and for a zip. Those of a star then still fit,
// which is what large windows mostly hold.
inline constexpr int brick_taps[] = {27, 125};
// Larger windows take too long to compile unrolled.
inline constexpr int max_brick_taps = 729;

// A thread of `iterate3` takes so many rows. Two blocks then fill an SM's shared memory.
inline constexpr int march_rows = 4;
inline constexpr int march_blocks = 2;
// A block starts two layers before its own. With more than these, neighbouring blocks drift too far
// apart to share their rims in L2.
inline constexpr index_t max_march_layers = 64;
// The most voxels that tiles hold for each one that they own. Where patches do not fill the
// columns, the last tile is not aligned, and takes longer.
inline constexpr double max_march_overlap = 2;
inline constexpr double max_ragged_march_overlap = 1.6;

// ---- Filters

// Each radius that is unrolled costs every user two kernels to compile.
inline constexpr int max_unrolled_radius = 3;
inline constexpr int max_unrolled_separable_radius = 4;  // a Gaussian of sigma 1
// A tile of several channels takes about 16 KiB. The rows of a strip share their loads, but a
// costly function would outgrow the instruction cache.
inline constexpr int channel_tile_column_bytes = 64;
inline constexpr int channel_strip_rows = 16;
inline constexpr int costly_channel_strip_rows = 8;
// More bytes of arguments make a launch slower.
inline constexpr int free_argument_bytes = 4000;
// Weights take more all the same, for about 1.5 us, since their sums are a third slower from
// memory. Beyond this the constant cache is no faster.
inline constexpr int max_held_weight_bytes = 8000;

// ---- Wide filters

// A row of a tile's output: four words a lane.
inline constexpr int wide_tile_row_bytes = 512;
// A thread keeps 32 sums, so that nearly nine instructions in ten are multiply-adds.
inline constexpr int panel_tile_rows = 64;
inline constexpr int line_sum_bytes = 128;
// As many as shared memory holds. Their bound on registers also keeps weights in uniform ones.
inline constexpr int panel_blocks = 3;
// With longer lists, a ring leaves an SM too few blocks.
inline constexpr int max_ring_weights = 96;
inline constexpr int ring_blocks = 4;
// Short blocks end more evenly, so they get only the steps that filling their ring calls for.
inline constexpr int least_ring_steps = 8;
inline constexpr int ring_lag_per_step = 2;
// A thread keeps 32 words of keys.
inline constexpr int chord_tile_rows = 64;
inline constexpr int chord_blocks = 2;
// The most words by which other channels widen a tile of keys; beyond, each has its own.
inline constexpr index_t max_shared_margin = 48;
// A box of so many rows is faster in two sliding passes than by its chords.
inline constexpr index_t least_sliding_rows = 12;
// So is one whose chords would be cut.
inline constexpr index_t max_chord_cols = 128;
// A thread holds two segments, and joins a shorter window row by row.
inline constexpr int sliding_segment_rows = 16;
inline constexpr int sliding_blocks = 4;
// A window of so many tiles gains from a launch that totals them first.
inline constexpr index_t least_totalled_tiles = 3;

// ---- Blobs

// A tile is 2^label_lane_bits words wide where the image allows: what it keeps of a row's words
// then fills a sector.
inline constexpr int label_lane_bits = 3;
// Each waits for barriers and for pointers, so an SM gets all the blocks that it can have.
inline constexpr int label_blocks = 8;
// The blobs that a block adds up in shared memory, which is more than noise has in a tile, and the
// places that one tries before it goes to global memory.
inline constexpr int blob_slots = 1024;
inline constexpr unsigned blob_probes = 4;
// A tile's labels are consecutive in each row, so the next place is not the next slot.
inline constexpr unsigned blob_probe_step = 389;

// ---- Bands

// Long enough to copy at the bus's full speed, and short enough to fill the pipeline quickly.
inline constexpr index_t ample_band_bytes = 32 << 20;
// So high that its halo adds little to what a band copies.
inline constexpr index_t ample_band_halos = 8;
// Bands take a quarter of the budget, or up to half to be as high as their halo.
inline constexpr index_t usual_budget_divisor = 4;
inline constexpr index_t least_budget_divisor = 2;

// ---- The CPU

// Enough chunks to balance uneven work, each long enough to pay for waking a thread.
inline constexpr index_t cpu_chunks = 256;
inline constexpr index_t least_chunk_elements = 1024;
inline constexpr index_t max_chunk_elements = 1 << 14;

// ---- Sums of floats

// So many in a row still add up to a part in a million.
inline constexpr int serial_sum_elements = 32;
// A scan on the CPU adds up so many apart from those before them.
inline constexpr unsigned cpu_scan_block = 128;
// The most weights that one running sum takes. Each may cost one of 16-bit pixels 1/768 of a step.
inline constexpr index_t max_sum_weights = 1000;
inline constexpr index_t max_16_bit_sum_weights = 256;

}  // namespace furrow::detail::tuning
