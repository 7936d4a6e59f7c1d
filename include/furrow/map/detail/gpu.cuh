// How a map walks its source on the GPU.
#pragma once

#include <furrow/kernel/joined_writer.cuh>
#include <furrow/kernel/small_work.hpp>
#include <furrow/kernel/walk.cuh>
#include <furrow/view/detail/sampler_mark.hpp>
#include <type_traits>

namespace furrow::detail::inline FURROW_MODE {

template <class Call, class Source, class Sink>
void walk_map(Call const& call, gpu const& ex, Source from, Sink const& sink) {
  using packets = packet_shape<Source, Sink>;
  constexpr bool copies_or_fills =
      std::is_same_v<decltype(from.project), identity> || Source::leaf_tuple::size == 0;
  constexpr int least_cols =
      greater(packets::length * (copies_or_fills ? 1 : tuning::costly_least_packets),
              tuning::map_least_cols);
  constexpr int max_steps = packets::loads ? packet_batch<Source, Sink>
                            : packets::generates && !std::is_same_v<Sink, discard_sink>
                                ? tuning::generated_steps
                                : tuning::loadless_steps;

  if (from.size() == 0) return detail::drain_nothing(call, ex, sink);
  from.over = detail::merge_rows(from.over, from.leaves, detail::planes_of(sink));
  if (is_small_work(from.shape()) || is_thin_work(from.shape(), shape2(1, least_cols))) {
    return detail::walk_elements(call, ex, from, sink);
  }
  bool const samples =
      packets::generates && detail::holds_sampler(from.project) && from.shape().rows >= block_size;
  detail::walk_packets(call, ex, from, sink,
                       samples ? plan_compact_tiles(from.shape(), packets::length, max_steps)
                               : plan_tiles(from.shape(), packets::length, 1, max_steps));
}

}  // namespace furrow::detail::inline FURROW_MODE
