// The sink of a zipped output that is not all planes: each member of a value goes to its own.
#pragma once

#include <cstddef>
#include <furrow/kernel/sink.hpp>
#include <type_traits>
#include <utility>

namespace furrow::detail::inline FURROW_MODE {

// The CPU's side of it.
template <class... Outs>
struct joined_out {
  using form = as_each<typename Outs::form...>;

  tuple<Outs...> each;

  void put(index2 at, typename form::type const& value) {
    [&]<std::size_t... I>(std::index_sequence<I...>) {
      (detail::item<I>(each).put(at, detail::item<I>(value)), ...);
    }(std::index_sequence_for<Outs...>{});
  }

  void merge(joined_out const& later) {
    [&]<std::size_t... I>(std::index_sequence<I...>) {
      (detail::item<I>(each).merge(detail::item<I>(later.each)), ...);
    }(std::index_sequence_for<Outs...>{});
  }
};

template <class... Sinks>
struct joined_sink {
  using form = as_each<typename Sinks::form...>;
  using stored_bytes = typename joined_sequence<typename Sinks::stored_bytes...>::type;
  static constexpr int bytes_in_flight = greatest(Sinks::bytes_in_flight...);
  static constexpr int elements_each = least(Sinks::elements_each...);
  static constexpr bool is_exact = (Sinks::is_exact && ...);

  tuple<Sinks...> each;

  [[nodiscard]] auto start() const {
    return detail::unpack(each, [](Sinks const&... sinks) {
      return joined_out<decltype(sinks.start())...>{detail::tuple_of(sinks.start()...)};
    });
  }

  [[nodiscard]] FURROW_HOST_DEVICE auto layer(index_t which) const {
    return joined_sink<decltype(std::declval<Sinks const&>().layer(0))...>{
        detail::layer_of_each(each, which)};
  }

  template <class All>
  void finish(All const& all) const {
    [&]<std::size_t... I>(std::index_sequence<I...>) {
      (detail::item<I>(each).finish(detail::item<I>(all.each)), ...);
    }(std::index_sequence_for<Sinks...>{});
  }
};

template <class Leaf>
auto sink_of_leaf(Leaf const& leaf) {
  if constexpr (is_sink<Leaf>) {
    return leaf;
  } else {
    return detail::sink_into(detail::tuple_of(leaf));
  }
}

template <int Rank, class... Ts>
auto sink_of(plain_source<Rank, Ts...> const& output) {
  if constexpr (!(is_sink<Ts> || ...)) {
    return plane_sink<Ts...>{output.leaves};
  } else if constexpr (sizeof...(Ts) == 1) {
    return detail::item<0>(output.leaves);
  } else {
    return detail::unpack(output.leaves, [](auto const&... leaves) {
      return joined_sink<decltype(detail::sink_of_leaf(leaves))...>{
          detail::tuple_of(detail::sink_of_leaf(leaves)...)};
    });
  }
}

}  // namespace furrow::detail::inline FURROW_MODE
