// The compaction engine: its entry points for either executor, and its CPU implementation. That is
// one pass in order, which makes it stable and safe in place; only counting is parallel.
#pragma once

#include <atomic>
#include <furrow/engine/compact/flags.hpp>
#include <furrow/engine/compact/sinks.hpp>
#include <furrow/engine/copy.hpp>
#include <furrow/expr/overlap.hpp>
#include <furrow/runtime/result.hpp>
#include <vector>

#ifdef __CUDACC__
#include <furrow/engine/compact/kernel.cuh>
#endif

namespace furrow::detail::inline FURROW_MODE {

// Whether the outputs can hold `kept` and `rejected` items.
template <class Sink>
bool has_room(Sink const& sink, index_t kept, index_t rejected) {
  bool fits = kept <= sink.to[kept_side].capacity;
  if constexpr (Sink::sides == 2) fits &= rejected <= sink.to[rejected_side].capacity;
  if constexpr (takes_lengths<Sink>) fits &= kept <= sink.lengths_capacity;
  return fits;
}

// A compaction in place finds that an output is too short only after it has overwritten its input.
// A call that waits therefore saves what it may overwrite, and one that does not wait is refused.
template <class Sink>
bool may_lose_items(Sink const& sink, index_t items) {
  return sink.in_place && !detail::has_room(sink, items, items);
}

template <class Sink>
void require_room_in_place(char const* function, Sink const& sink, index_t items) {
  if (!detail::may_lose_items(sink, items)) return;
  refuse(function,
         "in place, an output that is too short would lose items; give every output room ",
         "for all ", items, ", or use the form that waits");
}

// A backup of the outputs that overlap the input.
template <class Ex>
class saved_input {
 public:
  template <class Source, class Sink>
  saved_input(char const* function, Ex const& ex, Source const& from, Sink const& sink)
      : function_(function), ex_(ex), scratch_(function, ex) {
    if (!detail::may_lose_items(sink, from.size())) return;
    for (auto const& side : sink.to) {
      detail::for_each_item(side.data, [&]<class T>(T* data) {
        index_t const count = min(side.capacity, from.size());
        if (detail::reads_any(
                from, detail::bytes_under(plane<T>{data, count * size_of<T>}, shape2{1, count}))) {
          save(detail::as_bytes(data), count * size_of<T>);
        }
      });
    }
  }

  FURROW_OUTLINED void restore() const {
    for (part const& each : parts_) copy(each.saved, each.original, each.bytes);
    detail::wait(function_, ex_);
  }

 private:
  struct part {
    unsigned char* original;
    unsigned char* saved;
    index_t bytes;
  };

  FURROW_OUTLINED void save(unsigned char* original, index_t bytes) {
    parts_.push_back({original, scratch_.template make<unsigned char>({1, bytes}).data, bytes});
    copy(original, parts_.back().saved, bytes);
  }

  void copy(unsigned char const* from, unsigned char* to, index_t bytes) const {
    detail::copy_bytes<false>(function_, ex_, byte_copy<2>{{1, bytes}, {from, bytes}, {to, bytes}});
  }

  char const* function_;
  Ex const& ex_;
  scratch_arena<Ex> scratch_;
  std::vector<part> parts_;
};

// Both executors have the GPU's limit, which is about the items of the largest grid. An input
// beyond it can only be indices, and would take days.
inline void require_countable(char const* function, shape2 shape) {
  constexpr index_t max_items = index_t{1} << 44;
  if (shape.rows * shape.cols > max_items) refuse_input_size(function, shape);
}

// Leaf K of the source's staged_tuple.
template <std::size_t K, class Source>
decltype(auto) staged_value(Source const& from, index2 at) {
  if constexpr (is_staging<Source>) {
    auto const leaves = detail::leaf_values(from.leaves, at);
    auto value = detail::member_on_host<K>(from.project.each, leaves);
    return value;
  } else {
    return detail::item<K>(from.leaves)(at.row, at.col);
  }
}

template <class Source, std::size_t... K>
bool passes(Source const& from, index_t row, index_t col, std::index_sequence<K...> /*selected*/) {
  if constexpr (finds_runs<Source>) {
    index2 const before = position_before({row, col}, from.shape().cols);
    return before.row < 0 || !(detail::equal_on_host(detail::staged_value<K>(from, before),
                                                     detail::staged_value<K>(from, {row, col})) &&
                               ...);
  } else {
    return detail::invoke_on_host<as_bool>(detail::test_of(from),
                                           detail::staged_value<K>(from, {row, col})...);
  }
}

template <class Source, rejects Rejects, class... Ts>
void emit(Source const& from, item_sink<Rejects, Ts...> const& sink, int side, index_t rank,
          index2 position) {
  constexpr std::size_t first = first_item<Source, item_sink<Rejects, Ts...>>;
  index_t const at = sink.start(side) + rank;
  if (at >= sink.to[side].capacity) return;
  [&]<std::size_t... I>(std::index_sequence<I...>) {
    // All members are read before any is written: an output may be another member's input.
    auto const values = detail::tuple_of(detail::staged_value<first + I>(from, position)...);
    (detail::put(detail::item<I>(sink.to[side].data) + at, detail::item<I>(values)), ...);
  }(std::index_sequence_for<Ts...>{});
}

template <class Source, class Index>
void emit(Source const& from, index_sink<Index> const& sink, int /*side*/, index_t rank,
          index2 position) {
  if (rank < sink.capacity) sink.write(rank, position.row * from.over.bound.cols + position.col);
}

template <class Source, class Sink>
void compact_source(public_call const& call, cpu /*ex*/, Source from, Sink sink, totals counts) {
  require_countable(call.name, from.shape());
  from.over = detail::merge_rows(from.over, from.leaves);
  index_t const cols = from.over.cols();
  index_t const rows = cols == 0 ? 0 : from.over.rows();
  index_t kept = 0;
  for (index_t row = 0; row < rows; ++row) {
    for (index_t col = 0; col < cols; ++col) {
      if (detail::passes(from, row, col, std::make_index_sequence<tested_leaves<Source, Sink>>{})) {
        detail::emit(from, sink, kept_side, kept++, {row, col});
        if constexpr (takes_lengths<Sink>) sink.set_length(kept - 1, 1);
      } else if constexpr (takes_lengths<Sink>) {
        sink.add_to_length(kept - 1, 1);
      } else if constexpr (Sink::sides == 2) {
        detail::emit(from, sink, rejected_side, row * cols + col - kept, {row, col});
      }
    }
  }
  counts.write(sink, kept, rows * cols);
}

template <class Call, class Source>
void count_source(Call const& call, cpu ex, Source const& flags, index_t* total) {
  scratch_arena<cpu> scratch(call.name, ex);
  auto const from = detail::without_stages(call, ex, flags, scratch);
  chunks const pieces(detail::merge_rows(from.over, from.leaves));
  std::atomic<index_t> all = 0;
  detail::parallel_for(pieces.count(), [&](index_t chunk) {
    index_t kept = 0;
    pieces.for_each_run(pieces[chunk], [&](index_t row, index_t first, index_t last) {
      for (index_t col = first; col < last; ++col) {
        kept += detail::passes(from, row, col, typename staged_tuple<Source>::indices{});
      }
    });
    all += kept;
  });
  *total = all;
}

template <class Call, class Source>
auto ready_to_compact(Call const& call, cpu ex, Source const& flags, scratch_arena<cpu>& scratch) {
  return detail::without_stages(call, ex, flags, scratch);
}

// `flags` is described in flags.hpp. A call with two passes calls ready_to_compact itself first, so
// that its stencils run only once.
template <class Call, class Ex, class Source, class Sink>
void run_compaction(Call const& call, Ex const& ex, Source const& flags, Sink const& sink,
                    totals counts) {
  scratch_arena<Ex> scratch(call.name, ex);
  detail::compact_source(call, ex, detail::ready_to_compact(call, ex, flags, scratch), sink,
                         counts);
}

template <class Call, class Ex, class Source>
void run_count(Call const& call, Ex const& ex, Source const& flags, index_t* total) {
  require_countable(call.name, flags.shape());
  detail::count_source(call, ex, flags, total);
}

struct side_counts {
  index_t kept;
  index_t rejected;
};

// Leaves the input as it was if an output is too short.
template <class Call, class Ex, class Source, class Sink>
side_counts compact_and_wait(Call const& call, Ex const& ex, Source const& flags,
                             Sink const& sink) {
  auto const run = [&] {
    return detail::await_result<side_counts>(call.name, ex, [&](side_counts* counts) {
      detail::run_compaction(call, ex, flags, sink, totals{&counts->kept, &counts->rejected});
    });
  };
  if constexpr (Sink::members == 0) {
    return run();
  } else {
    saved_input<Ex> const before(call.name, ex, flags, sink);
    side_counts const counts = run();
    if (sink.in_place && !detail::has_room(sink, counts.kept, counts.rejected)) before.restore();
    return counts;
  }
}

}  // namespace furrow::detail::inline FURROW_MODE
