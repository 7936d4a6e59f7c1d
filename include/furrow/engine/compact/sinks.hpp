// What a compaction hands its items to. The position that these sinks take is an item's rank among
// those of its side.
#pragma once

#include <cstddef>
#include <cstdint>
#include <furrow/core/checks.hpp>
#include <furrow/expr/overlap.hpp>
#include <furrow/expr/source.hpp>
#include <type_traits>

namespace furrow::detail {

// Items that pass go to side 0, and the rest to side 1 if there is one.
inline constexpr int kept_side = 0;
inline constexpr int rejected_side = 1;

enum class rejects : std::uint8_t { dropped, apart, after_kept };

// Copies items. What does not fit a side is dropped.
template <rejects Rejects, class... Ts>
struct item_sink {
  static constexpr int sides = Rejects == rejects::dropped ? 1 : 2;
  static constexpr std::size_t members = sizeof...(Ts);
  static constexpr bool follows_count = Rejects == rejects::after_kept;

  struct side {
    tuple<Ts*...> data;
    index_t capacity;
  };

  side to[sides];
  // For rejects::after_kept, as an earlier pass has counted them.
  index_t const* kept_count = nullptr;
  // Whether a side is also the source.
  bool in_place = false;

  // Where a side's first item goes.
  [[nodiscard]] FURROW_HOST_DEVICE index_t start(int which) const {
    return follows_count && which == rejected_side ? *kept_count : 0;
  }
};

// Writes the positions of the items that pass. What does not fit is dropped.
template <class Index>
struct index_sink {
  static constexpr int sides = 1;
  static constexpr std::size_t members = 0;
  static constexpr bool in_place = false;

  Index* data;
  index_t capacity;
  index_t cols;  // of the user's input, whose rows the source may have merged
  index_t rows;  // of each of its layers

  // `flat` is row * cols + col.
  FURROW_HOST_DEVICE void write(index_t at, index_t flat) const {
    if constexpr (std::is_same_v<Index, index2>) {
      data[at] = {flat / cols, flat % cols};
    } else if constexpr (std::is_same_v<Index, index3>) {
      data[at] = {flat / cols / rows, flat / cols % rows, flat % cols};
    } else {
      data[at] = static_cast<Index>(flat);
    }
  }
};

// Where the number of items on each side goes, in the executor's space.
struct totals {
  index_t* kept;
  index_t* rejected = nullptr;
  index_t* kept_earlier = nullptr;  // the sink's kept_count, for a host that compares the two

  template <class Sink>
  FURROW_HOST_DEVICE void write([[maybe_unused]] Sink const& sink, index_t kept_count,
                                index_t item_count) const {
    *kept = kept_count;
    if (rejected != nullptr) *rejected = item_count - kept_count;
    if constexpr (requires { requires Sink::follows_count; }) {
      if (kept_earlier != nullptr) {
        *kept_earlier = *sink.kept_count;
      } else if (*sink.kept_count != kept_count) {
        detail::stop(
            "furrow::partition_async: the predicate held for %lld items and then for %lld; it is "
            "called twice, and has to give the same answers\n",
            *sink.kept_count, kept_count);
      }
    }
  }
};

// Checks and conversions that the compaction algorithms share.

// The 1D output `out`, for the items of `in`.
template <class Ex, class In, class Out>
auto item_output(char const* function, In const& /*in*/, char const* name, Out const& out) {
  static_assert(rank<Out> == 1, "furrow: the output of a compaction must be 1D");
  auto const to = detail::output_source<Ex>(out);
  static_assert(std::is_same_v<typename value_types<In>::type,
                               typename value_types<std::remove_const_t<decltype(to)>>::type>,
                "furrow: a compaction's output must have the element types of its input");
  detail::require_distinct(function, name, to);
  return to;
}

// A sink with a side for each output.
template <rejects Rejects, class... Ts, class... More>
auto sink_for(bool in_place, plain_source<1, Ts...> const& kept, More const&... rejected) {
  using sink = item_sink<Rejects, Ts...>;
  auto const side = [](auto const& out) {
    return typename sink::side{
        detail::map_items(out.leaves, [](auto member) { return member.data; }), out.size()};
  };
  return sink{.to = {side(kept), side(rejected)...}, .in_place = in_place};
}

}  // namespace furrow::detail
