// Queues a labelling on the GPU. The map engine packs the verdicts as bits and the scan engine
// counts the roots, so only the packing depends on the source.
#pragma once

#include <cuda_runtime.h>

#include <furrow/kernel/small_work.hpp>
#include <furrow/label/detail/paint_kernel.cuh>
#include <furrow/label/detail/seam_kernel.cuh>
#include <furrow/label/detail/tile_kernel.cuh>
#include <furrow/scan/detail/scan_kernel.cuh>

namespace furrow::detail::inline FURROW_MODE {

struct count_roots {
  __device__ int operator()(word_roots roots) const { return __popc(roots.of_blobs()); }
};

template <class Node, class Call, class Leaf>
void label_runs(Call const& call, gpu const& ex, tiled_mask const& mask,
                label_job<Leaf> const& job) {
  shape2 const list{1, count_of(mask.words)};
  index_t const runs_each = lesser<index_t>(ceil_div(mask.pixels.cols, 2), word_runs::most);
  scratch_planes<gpu> scratch(call.name, ex);
  auto const roots = scratch.make<word_roots>(list);
  auto const roots_through = scratch.make<Node>(list);
  run_forest<Node> const forest{scratch.make<Node>({1, runs_each * list.cols}).data, roots.data,
                                static_cast<Node>(list.cols), static_cast<Node>(mask.words.cols),
                                ceil_log2(mask.words.cols)};

  detail::enqueue(call, ex, by_joining_tiles<Node>{mask, forest, job.neighbours}, mask.tiles());
  if (count_of(mask.tiles()) > 1) {
    detail::enqueue(call, ex, by_joining_seams<Node>{mask, forest, job.neighbours}, mask.tiles());
  }
  detail::scan_source(
      call, ex, detail::make_source<2>({list}, detail::tuple_of(as_input(roots)), count_roots{}),
      scan_job<plane<Node>, Node, add_sums>{roots_through, {}, {}});
  detail::enqueue(call, ex, by_painting<Node, Leaf>{mask, forest, roots_through.data, job},
                  mask.tiles());
}

template <class Call, class Source, class Leaf>
void label_source(Call const& call, gpu const& ex, Source const& verdicts,
                  label_job<Leaf> const& job) {
  device_scope const scope(call.name, device_of(ex));
  if (verdicts.size() == 0) {
    return check_call(call.name, cudaMemsetAsync(job.total, 0, sizeof(index_t), stream_of(ex)));
  }
  scratch_planes<gpu> scratch(call.name, ex);
  auto* const bits =
      scratch.make_zeroed<mask_word>({1, verdicts.size() / word_runs::cols + 2}).data;
  shape2 const layer = face(verdicts.given_shape());
  detail::run_map(call, ex, verdicts, mask_sink{bits, layer});

  tiled_mask const mask{bits, verdicts.shape(), long_divisor(layer.rows)};
  shape2 const numbered{mask.words.rows, index_t{1} << ceil_log2(mask.words.cols)};
  if (is_small_work(numbered, UINT32_MAX / word_runs::most)) {
    detail::label_runs<unsigned>(call, ex, mask, job);
  } else {
    detail::label_runs<unsigned long long>(call, ex, mask, job);
  }
}

}  // namespace furrow::detail::inline FURROW_MODE
