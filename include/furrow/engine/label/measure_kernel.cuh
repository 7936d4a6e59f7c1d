// measure_blobs on the GPU. A thread holds a patch of 32 labels, and measures each label that
// occurs from a bit mask of its pixels. A block adds up its threads' sums in shared memory, so a
// blob costs global atomics once per tile, however large it is.
//
// A blob's first part goes straight to the output, and most small blobs have no other. Further
// parts add up in scratch, since a rect does not suit atomics and the output may be host memory
// across the bus. A last kernel joins the two.
#pragma once

#include <furrow/engine/label/measure.hpp>
#include <furrow/engine/scratch.hpp>

namespace furrow::detail::tuning {
// Entries of a block's hash table in shared memory, which is more than the blobs that noise has in
// a tile, and the probes after which a blob goes to global memory instead.
inline constexpr int blob_slots = 1024;
inline constexpr unsigned blob_probes = 4;
// A tile's labels are consecutive within each row, so linear probing would keep colliding.
inline constexpr unsigned blob_probe_step = 389;
}  // namespace furrow::detail::tuning

namespace furrow::detail::inline FURROW_MODE {

// Three sums and four maxima. The first row and column are kept as complements, so that those are
// maxima too, and every field starts at zero.
enum blob_field : int {
  blob_area,
  blob_row_sum,
  blob_col_sum,
  blob_last_row,
  blob_last_col,
  blob_not_first_row,
  blob_not_first_col,
  blob_fields
};

template <class T>
struct blob_sums {
  T at[blob_fields];
};

using blob_total = blob_sums<unsigned long long>;

template <class T>
__device__ void add_field(int field, T& total, T value) {
  field <= blob_col_sum ? atomicAdd(&total, value) : atomicMax(&total, value);
}

// Converts sums whose positions are relative to `corner` to absolute ones.
__device__ inline blob_total total_of(blob_sums<unsigned> const& sums, index2 corner) {
  auto const top = static_cast<unsigned long long>(corner.row);
  auto const left = static_cast<unsigned long long>(corner.col);
  auto const& [area, row_sum, col_sum, last_row, last_col, not_first_row, not_first_col] = sums.at;
  return {{area, row_sum + area * top, col_sum + area * left, last_row + top, last_col + left,
           ~(~not_first_row + top), ~(~not_first_col + left)}};
}

// `total` is not empty.
__device__ inline blob blob_of(blob_total const& total) {
  auto const field = [&](int which) { return static_cast<index_t>(total.at[which]); };
  index2 const first{~field(blob_not_first_row), ~field(blob_not_first_col)};
  return {field(blob_area),
          {first.row, first.col, field(blob_last_row) - first.row + 1,
           field(blob_last_col) - first.col + 1},
          field(blob_row_sum),
          field(blob_col_sum)};
}

struct blob_parts {
  blob* blobs;
  index_t labelled;            // the blobs that a label can name
  unsigned long long* counts;  // the number of parts of each blob
  blob_total* totals;          // the sums of all its parts but the first

  // The counts have an array of their own, so a blob with one part touches no total after the
  // memset.
  blob_parts(blob* output, index_t size, scratch_arena<gpu>& scratch)
      : blobs(output),
        labelled(size),
        counts(scratch.make_zeroed<unsigned long long>({1, size * (1 + blob_fields)}).data),
        totals(reinterpret_cast<blob_total*>(counts + size)) {}

  __device__ void add(index_t i, blob_total const& part) const {
    if (atomicAdd(&counts[i], 1ULL) == 0) {
      blobs[i] = blob_of(part);
    } else {
#pragma unroll
      for (int field = 0; field < blob_fields; ++field) {
        detail::add_field(field, totals[i].at[field], part.at[field]);
      }
    }
  }
};

// Joins a blob's first part with its others, or clears a blob that has none. Called by whole warps.
struct complete_blob {
  blob_parts parts;
  index_t count;
  index_t first;  // of this launch

  __device__ void operator()(index_t thread) const {
    index_t const i = first + thread;
    unsigned long long const found = i < parts.labelled ? parts.counts[i] : 0;
    if (found > 1) parts.blobs[i] = joined(parts.blobs[i], blob_of(parts.totals[i]));

    // A warp clears its empty blobs together, so that its stores are coalesced.
    constexpr int each = size_of<blob> / size_of<index_t>;
    unsigned const empty = __ballot_sync(all_lanes, i < count && found == 0);
    if (empty == 0) return;
    auto* const words = words_at<size_of<index_t>>(parts.blobs + (i - lane_id()));
    for (int k = lane_id(); k < each * warp_size; k += warp_size) {
      if ((empty >> k / each & 1U) != 0) words[k].bits = {};
    }
  }
};

inline constexpr int blob_patch_rows = 8;
inline constexpr int blob_patch_cols = 4;
inline constexpr int blob_patch_pixels = blob_patch_rows * blob_patch_cols;

// The sums of the pixels whose bits are set, in row-major order, in the patch at (`top`, `left`).
__device__ inline blob_sums<unsigned> sums_of_patch(unsigned pixels, unsigned top, unsigned left) {
  auto const count = [&](unsigned among) { return static_cast<unsigned>(__popc(pixels & among)); };
  auto const first = [](unsigned bits) {
    return static_cast<unsigned>(__ffs(static_cast<int>(bits)) - 1);
  };
  auto const last = [](unsigned bits) {
    return static_cast<unsigned>(31 - __clz(static_cast<int>(bits)));
  };
  unsigned cols = pixels | pixels >> 16;
  cols |= cols >> 8;
  cols = (cols | cols >> 4) & 0xFU;
  unsigned const area = count(all_lanes);
  // A sum of coordinates is the sum, over their bits, of the bit's weight times the number of
  // pixels that have it.
  return {{area, area * top + count(0xF0F0F0F0) + 2 * count(0xFF00FF00) + 4 * count(0xFFFF0000),
           area * left + count(0xAAAAAAAA) + 2 * count(0xCCCCCCCC),
           top + last(pixels) / blob_patch_cols, left + last(cols),
           ~(top + first(pixels) / blob_patch_cols), ~(left + first(cols))}};
}

// A hash table of a tile's blobs, with positions relative to the tile's `corner`.
template <class Key>
class tile_blobs {
 public:
  struct alignas(vector_bytes) table {
    Key labels[tuning::blob_slots];
    unsigned fields[blob_fields][tuning::blob_slots];
  };

  // Called by the whole block, which then needs a barrier.
  __device__ tile_blobs(table& shared, blob_parts const& parts, index2 corner)
      : shared_(shared), parts_(parts), corner_(corner) {
    for (int i = thread_id(); i < size_of<table> / vector_bytes; i += block_size) {
      words_at<vector_bytes>(&shared_)[i].bits = {};
    }
  }

  __device__ void add(Key label, blob_sums<unsigned> const& sums) const {
    int const slot = find_slot(label);
    if (slot < 0) return flush(label, sums);
#pragma unroll
    for (int field = 0; field < blob_fields; ++field) {
      detail::add_field(field, shared_.fields[field][slot], sums.at[field]);
    }
  }

  // Flushes the table to global memory. Called by the whole block, after a barrier.
  __device__ void close() const {
    for (int slot = thread_id(); slot < tuning::blob_slots; slot += block_size) {
      if (shared_.labels[slot] == 0) continue;
      blob_sums<unsigned> sums;
#pragma unroll
      for (int field = 0; field < blob_fields; ++field) {
        sums.at[field] = shared_.fields[field][slot];
      }
      flush(shared_.labels[slot], sums);
    }
  }

 private:
  // Negative if there is no room. Unrolled, since a loop would leave the warp diverged for its
  // later labels.
  [[nodiscard]] __device__ int find_slot(Key label) const {
#pragma unroll
    for (unsigned probe = 0; probe < tuning::blob_probes; ++probe) {
      auto const slot = static_cast<int>(
          (static_cast<unsigned>(label) + probe * tuning::blob_probe_step) % tuning::blob_slots);
      Key const owner = atomicCAS(&shared_.labels[slot], Key{0}, label);
      if (owner == 0 || owner == label) return slot;
    }
    return -1;
  }

  __device__ void flush(Key label, blob_sums<unsigned> const& sums) const {
    parts_.add(static_cast<index_t>(label - 1), total_of(sums, corner_));
  }

  table& shared_;
  blob_parts const& parts_;
  index2 corner_;
};

template <class Source, class Key>
struct measure_kernel {
  static constexpr int blocks_per_sm = any_occupancy;

  Source from;
  measure_job<Key> job;
  blob_parts parts;
  tile_shape each;
  long_divisor tiles_down;  // rows of tiles per layer

  __device__ void run(tile_grid const& grid) const {
    __shared__ typename tile_blobs<Key>::table table;
    index2 const tile = grid.tile();
    if (tile.row >= grid.tiles.rows || !detail::check_positions(from)) return;
    index2 const corner{tiles_down.remainder(tile.row) * each.rows() * blob_patch_rows,
                        tile.col * each.lanes() * blob_patch_cols};
    row_threads const self(each.lane_bits);
    auto const top = static_cast<unsigned>(self.index * blob_patch_rows);
    auto const left = static_cast<unsigned>(self.lane * blob_patch_cols);

    Key labels[blob_patch_pixels];
    load(tiles_down.quotient(tile.row), {corner.row + top, corner.col + left}, labels);
    tile_blobs<Key> const blobs(table, parts, corner);
    __syncthreads();
    while (true) {
      Key label = 0;
#pragma unroll
      for (Key const other : labels) label = max(label, other);
      if (label == 0) break;
      unsigned const pixels = extract(label, labels);
      if (job.takes(label)) blobs.add(label, sums_of_patch(pixels, top, left));
    }
    __syncthreads();
    blobs.close();
  }

 private:
  // Pixels past the layer's edges are background.
  __device__ __forceinline__ void load(index_t layer, index2 at,
                                       Key (&labels)[blob_patch_pixels]) const {
    index_t const rows = job.layer_rows.value() - at.row;
    index_t const cols = from.shape().cols - at.col;
    auto const line = [&](int y) {
      return detail::cursors(from.leaves, layer * job.layer_rows.value() + at.row + y, at.col);
    };
    if (rows >= blob_patch_rows && cols >= blob_patch_cols) {
      decltype(detail::fetch_all<blob_patch_cols>(line(0), 0)) fetched[blob_patch_rows];
#pragma unroll
      for (int y = 0; y < blob_patch_rows; ++y) {
        fetched[y] = detail::fetch_all<blob_patch_cols>(line(y), 0);
      }
#pragma unroll
      for (int i = 0; i < blob_patch_pixels; ++i) {
        labels[i] = detail::invoke_at<as_value<Key>>(from.project, fetched[i / blob_patch_cols],
                                                     i % blob_patch_cols);
      }
    } else {
#pragma unroll
      for (int y = 0; y < blob_patch_rows; ++y) {
        auto const row = line(y);
#pragma unroll
        for (int x = 0; x < blob_patch_cols; ++x) {
          labels[y * blob_patch_cols + x] =
              y < rows && x < cols ? detail::invoke_at<as_value<Key>>(from.project, row, x) : 0;
        }
      }
    }
  }

  // Clears the pixels that have `label`, and returns their bits.
  __device__ __forceinline__ static unsigned extract(Key label, Key (&labels)[blob_patch_pixels]) {
    unsigned pixels = 0;
#pragma unroll
    for (int i = 0; i < blob_patch_pixels; ++i) {
      detail::add_bit_if(labels[i] == label, pixels, i);
      if (labels[i] == label) labels[i] = 0;
    }
    return pixels;
  }
};

template <class Call, class Source, class Key>
void measure_source(Call const& call, gpu const& ex, Source const& labels,
                    measure_job<Key> const& job) {
  scratch_arena<gpu> scratch(call.name, ex);
  blob_parts const parts(job.blobs, static_cast<index_t>(job.last), scratch);
  if (labels.size() != 0) {
    shape2 const patches{ceil_div(job.layer_rows.value(), blob_patch_rows),
                         ceil_div(labels.shape().cols, blob_patch_cols)};
    tile_shape const each = fitting_tile(patches, ceil_log2(warp_size));
    index_t const down = ceil_div(patches.rows, each.rows());
    detail::enqueue(call, ex,
                    measure_kernel<Source, Key>{labels, job, parts, each, long_divisor(down)},
                    {labels.over.layers * down, ceil_div(patches.cols, each.lanes())});
  }
  constexpr index_t blobs_per_launch = flat_order::max_size / warp_size * warp_size;
  for (index_t first = 0; first < job.count; first += blobs_per_launch) {
    detail::enqueue_for_each(call, ex,
                             round_up(min(job.count - first, blobs_per_launch), warp_size),
                             complete_blob{parts, job.count, first});
  }
}

}  // namespace furrow::detail::inline FURROW_MODE
