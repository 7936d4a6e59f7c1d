// An expansion on the GPU. A block scans a tile of counts, and writes only its first so many items.
// If any tile has more, a second kernel shares those among all blocks: each takes a piece of the
// output, and scans that tile again.
#pragma once

#include <cuda_runtime.h>

#include <furrow/kernel/enqueue.cuh>
#include <furrow/kernel/tile_queue.cuh>
#include <furrow/scan/detail/expanding_tile.cuh>

namespace furrow::detail::inline FURROW_MODE {

// What both kernels take.
template <class Source, class Count, class Job>
struct expansion {
  using tile_type = expanding_tile<Source, Count, Job>;

  typename tile_type::input_type input;
  Job job;
  index_t* ends;     // of each tile's items
  int* has_surplus;  // zero before the launch

  // How many of its items a tile writes itself.
  [[nodiscard]] __device__ index_t own_items() const {
    return lesser((input.last_tile() + 1) * tuning::own_items_per_tile,
                  index_t{tuning::most_own_items});
  }
};

template <class Source, class Count, class Job>
struct expand_tiles : expansion<Source, Count, Job> {
  using queue_type = tile_queue<Source::is_counted>;
  static constexpr int blocks = queue_type::blocks(tuning::scan_blocks);

  grouped_look_back<index_t, add_totals> earlier;
  queue_type queue;

  __device__ __forceinline__ void run(tile_grid const& /*grid*/) const {
    if (!detail::indices_fit(this->input.from)) return;
    if (index_t const last = this->input.size() - 1; last > Job::most_i) {
      if ((blockIdx.x | threadIdx.x) == 0) stop_for_index(last, Job::most_i);
      return;
    }
    queue.for_each(this->input.last_tile(), [&](index_t tile) { take(tile); });
  }

 private:
  __device__ __forceinline__ void take(index_t tile) const {
    using tile_type = expanding_tile<Source, Count, Job>;
    __shared__ typename tile_type::shared_memory shared;

    tile_type const counts(this->input, this->job, tile, shared);
    earlier.publish(tile, counts.total(), {});
    counts.find_starts(0);
    index_t const start = earlier.before(tile, counts.total(), partial<index_t>::of(0), {}).value();

    index_t const end = add_totals{}(start, counts.total());
    index_t const fitting = lesser(end, this->job.capacity) - start;
    if (thread_id() == 0) {
      this->ends[tile] = end;
      if (fitting > this->own_items()) *this->has_surplus = 1;
      if (tile == this->input.last_tile()) *this->job.total = end;
    }
    if (fitting > 0) counts.write(start, static_cast<int>(lesser(fitting, this->own_items())));
  }
};

template <class Source, class Count, class Job>
struct expand_surplus : expansion<Source, Count, Job> {
  static constexpr int blocks = tuning::surplus_blocks;

  __device__ __forceinline__ void run(tile_grid const& /*grid*/) const {
    if (*this->has_surplus == 0) return;
    index_t const items = lesser(this->ends[this->input.last_tile()], this->job.capacity);
    index_t const piece = clamped(ceil_div(items, gridDim.x), index_t{tuning::least_piece_items},
                                  index_t{tuning::most_piece_items});
    for (index_t first = blockIdx.x * piece; first < items; first += gridDim.x * piece) {
      take(first, lesser(first + piece, items));
    }
  }

 private:
  // Writes what the tiles have left of the items [first, last).
  __device__ __forceinline__ void take(index_t first, index_t last) const {
    using tile_type = expanding_tile<Source, Count, Job>;
    __shared__ typename tile_type::shared_memory shared;

    while (first < last) {
      index_t const tile = tile_of(first);
      index_t const start = tile == 0 ? 0 : this->ends[tile - 1];
      index_t const from = greater(first, start + this->own_items());
      if (index_t const count = lesser(this->ends[tile], last) - from; count > 0) {
        __syncthreads();
        tile_type const counts(this->input, this->job, tile, shared);
        counts.find_starts(from - start);
        counts.write(from, static_cast<int>(count));
      }
      first = this->ends[tile] + this->own_items();  // no later tile leaves any before that
    }
  }

  [[nodiscard]] __device__ index_t tile_of(index_t item) const {
    index_t low = 0;
    for (index_t high = this->input.last_tile(); low < high;) {
      index_t const middle = (low + high) / 2;
      if (this->ends[middle] <= item) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low;
  }
};

template <class Count, class Call, class Source, class Sink, class F>
void expand_source(Call const& call, gpu const& ex, Source const& counts,
                   expand_job<Sink, F> const& job) {
  using job_type = expand_job<Sink, F>;
  using first_kernel = expand_tiles<Source, Count, job_type>;
  typename first_kernel::tile_type::input_type const input{counts};
  index_t const tiles = input.most_tiles(call.name);

  index_t const status_bytes = decltype(first_kernel::earlier)::bytes_for(tiles);
  tile_scratch<Source::is_counted> const scratch(call.name, ex,
                                                 status_bytes + (tiles + 1) * size_of<index_t>);
  auto* const ends = reinterpret_cast<index_t*>(scratch.data() + status_bytes);
  expansion<Source, Count, job_type> const both{input, job, ends,
                                                reinterpret_cast<int*>(ends + tiles)};

  detail::enqueue(call, ex, first_kernel{both, {scratch.data(), tiles}, scratch.queue()},
                  first_kernel::queue_type::grid(tiles));
  index_t const pieces =
      clamped(ceil_div(job.capacity, tuning::least_piece_items), 1, tuning::looping_blocks);
  detail::enqueue(call, ex, expand_surplus<Source, Count, job_type>{both}, {1, pieces});
}

}  // namespace furrow::detail::inline FURROW_MODE
