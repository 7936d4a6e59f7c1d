// Labels and measures the blobs of masks of bytes.
#include <furrow/label.cuh>

#include "../../tests/label/shapes.hpp"
#include "filter/npp.cuh"
#include "support/reference.cuh"
#include "support/views.cuh"
#include "support/workload.cuh"

namespace bench::label_blobs_workloads {
namespace {

enum class pattern { discs, noise, spiral };

plane<u8> mask_of(trial& t, pattern kind, extent shape) {
  return reference::tabulate<u8>(t, shape, [=] __device__(index_t row, index_t col) {
    return kind == pattern::discs   ? shapes::discs(row, col, 128)
           : kind == pattern::noise ? shapes::noise(row, col, 50)
                                    : shapes::spiral(row, col, {shape.rows, shape.cols});
  });
}

__device__ u32 root_of(u32 volatile* parents, u32 i) {
  for (u32 up = parents[i]; up != i; up = parents[i]) {
    u32 const further = parents[up];
    if (further != up) parents[i] = further;
    i = further;
  }
  return i;
}

struct labelled {
  plane<u32> labels;
  index_t count;
};

/// By a union-find of the pixels.
labelled expected_labels(trial& t, plane<u8> mask, fw::connectivity neighbours) {
  u32* const parents =
      reference::tabulate<u32>(t, {1, mask.size()}, [] __device__(index_t, index_t i) {
        return static_cast<u32>(i);
      }).data;
  auto const is_set = [=] __device__(index_t i) { return mask(i / mask.cols, i % mask.cols) != 0; };
  reference::for_each(mask.size() * 4, [=] __device__(index_t pair) {
    index_t const i = pair / 4;
    index_t const row = i / mask.cols - (pair % 4 != 3 ? 1 : 0);
    index_t const col = i % mask.cols + pair % 4 % 3 - 1;
    if (pair % 2 == 0 && neighbours == fw::connectivity::four) return;
    if (row < 0 || col < 0 || col == mask.cols || !is_set(i) || mask(row, col) == 0) return;
    for (auto a = static_cast<u32>(i), b = static_cast<u32>(row * mask.cols + col);;) {
      a = root_of(parents, a);
      b = root_of(parents, b);
      if (a == b || atomicCAS(parents + max(a, b), max(a, b), min(a, b)) == max(a, b)) return;
    }
  });
  auto const before = reference::sums_before<u32>(
      t, mask.size(), [=] __device__(index_t i) { return is_set(i) && parents[i] == i ? 1U : 0U; });
  return {reference::tabulate<u32>(t, mask.shape(),
                                   [=] __device__(index_t row, index_t col) {
                                     auto const i = static_cast<u32>(row * mask.cols + col);
                                     return is_set(i) ? before.data[root_of(parents, i)] + 1 : 0;
                                   }),
          load(before.columns(mask.size(), 1))};
}

/// By atomics for each run of a row. Until the last step, a blob's sizes hold its far corner.
plane<fw::blob> expected_blobs(trial& t, plane<u32> labels, index_t count) {
  auto const blobs = reference::tabulate<fw::blob>(t, {1, count}, [=] __device__(index_t, index_t) {
    return fw::blob{0, {labels.rows, labels.cols, 0, 0}, 0, 0};
  });
  reference::for_each(labels.rows, [=] __device__(index_t row) {
    for (index_t first = 0, end = 0; first < labels.cols; first = end) {
      while (end < labels.cols && labels(row, end) == labels(row, first)) ++end;
      if (labels(row, first) == 0) continue;
      fw::blob& blob = blobs.data[labels(row, first) - 1];
      auto const word = [](index_t& field) {
        return reinterpret_cast<unsigned long long*>(&field);
      };
      auto const wide = [](index_t value) { return static_cast<unsigned long long>(value); };
      atomicAdd(word(blob.area), wide(end - first));
      atomicAdd(word(blob.row_sum), wide((end - first) * row));
      atomicAdd(word(blob.col_sum), wide((end - first) * (first + end - 1) / 2));
      atomicMin(word(blob.bounds.row), wide(row));
      atomicMin(word(blob.bounds.col), wide(first));
      atomicMax(word(blob.bounds.rows), wide(row + 1));
      atomicMax(word(blob.bounds.cols), wide(end));
    }
  });
  reference::for_each(count, [=] __device__(index_t i) {
    fw::rect& bounds = blobs.data[i].bounds;
    bounds.rows -= bounds.row;
    bounds.cols -= bounds.col;
  });
  return blobs;
}

void label(trial& t, plane<u8> mask, fw::connectivity neighbours) {
  auto const [expected, count] = expected_labels(t, mask, neighbours);
  auto const labels = t.output(expected);
  t.moves(mask.bytes() + labels.bytes());

  fw::gpu const ex{stream()};
  t.time(
      "furrow",
      [&, from = view_of<layout::pitched>(mask), to = view_of<layout::pitched>(labels)] {
        return fw::label(ex, from, to, neighbours);
      },
      into(t.scalar_output(count)));
  auto const peers = npp::label(t, mask, neighbours == fw::connectivity::eight);
  for (auto const& [name, call] : peers) t.time_unverified(name, call);
  if (peers.empty())
    t.time_unverified("a copy", [&, from = expected] { copy_plane(from, labels); });
}

void measure(trial& t, plane<u8> mask, fw::connectivity neighbours) {
  auto const [labels, count] = expected_labels(t, mask, neighbours);
  auto const blobs = t.output(expected_blobs(t, labels, count));
  t.moves(labels.bytes() + blobs.bytes());

  fw::gpu const ex{stream()};
  auto const numbered = view_of<layout::pitched>(labels);
  t.time("furrow", [&, to = view_of(blobs)] { fw::measure_blobs(ex, numbered, to); });
  t.time_unverified("label", [&, from = view_of<layout::pitched>(mask)] {
    fw::label(ex, from, numbered, neighbours);
  });
}

void add_workloads() {
  for (auto const& [call, run] : {std::pair{"label/", &label}, {"measure_blobs/", measure}}) {
    for (auto const neighbours : {fw::connectivity::four, fw::connectivity::eight}) {
      auto const add_mask = [&, call = call, run = run](std::string const& name, pattern kind,
                                                        extent shape) {
        add(call + name + "/" + std::to_string(static_cast<int>(neighbours)),
            [=](trial& t) { run(t, mask_of(t, kind, shape), neighbours); });
      };
      add_mask("discs", pattern::discs, {8192, 8192});
      add_mask("noise", pattern::noise, {8192, 8192});
      add_mask("spiral", pattern::spiral, {8192, 8192});
      add_mask("discs/4K", pattern::discs, {2160, 3840});
    }
  }
}

registration const workloads{add_workloads};

}  // namespace
}  // namespace bench::label_blobs_workloads
