// A compaction in place finds that an output is too short only when it has overwritten its input. A
// call that waits therefore saves what it may overwrite, and one that does not wait is refused.
#pragma once

#include <furrow/compact/detail/runs.hpp>
#include <furrow/kernel/scratch_planes.hpp>
#include <furrow/map/detail/copy_plane.hpp>
#include <furrow/view/detail/overlap.hpp>
#include <vector>

namespace furrow::detail::inline FURROW_MODE {

// Whether the outputs hold so many items of each side.
template <class Sink>
bool has_room(Sink const& sink, index_t kept, index_t rejected) {
  bool fits = kept <= sink.to[kept_side].capacity;
  if constexpr (Sink::sides == 2) fits &= rejected <= sink.to[rejected_side].capacity;
  if constexpr (takes_lengths<Sink>) fits &= kept <= sink.lengths_capacity;
  return fits;
}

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

// A copy of the outputs that lie over the input, as they were before the call.
template <class Ex>
class saved_input {
 public:
  template <class Source, class Sink>
  saved_input(char const* function, Ex const& ex, Source const& from, Sink const& sink)
      : function_(function), ex_(ex), scratch_(function, ex) {
    if (!detail::may_lose_items(sink, from.size())) return;
    for (auto const& side : sink.to) {
      detail::for_each_item(side.data, [&]<class T>(T* data) {
        index_t const count = lesser(side.capacity, from.size());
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
  scratch_planes<Ex> scratch_;
  std::vector<part> parts_;
};

}  // namespace furrow::detail::inline FURROW_MODE
