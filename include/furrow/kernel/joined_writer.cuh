// The GPU's side of a joined_sink: a writer for each member.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <furrow/kernel/joined_sink.hpp>
#include <furrow/kernel/writer.cuh>
#include <utility>

namespace furrow::detail::inline FURROW_MODE {

template <class Indices, class... Sinks>
class joined_writer;

template <std::size_t... I, class... Sinks>
class joined_writer<std::index_sequence<I...>, Sinks...> {
  using sink_type = joined_sink<Sinks...>;
  using value_type = typename sink_type::form::type;

  template <class Sink>
  static constexpr bool stores = Sink::stored_bytes::size() != 0;

  // The first that stores decides where packets start.
  static constexpr std::size_t lead =
      least(sizeof...(I) - 1, (stores<Sinks> ? I : sizeof...(I))...);

 public:
  template <int Length>
  using values = tuple<typename writer<Sinks>::template values<Length>...>;

  static constexpr bool takes_packets = (writer<Sinks>::takes_packets && ...);
  template <int Length>
  static constexpr bool works_together = (writer<Sinks>::template works_together<Length> || ...);

  template <std::size_t K = 0, class Call, class Enqueue>
  static void around_kernel(Call const& call, gpu const& ex, sink_type& sink, index_t tiles,
                            Enqueue enqueue) {
    if constexpr (K == sizeof...(I)) {
      enqueue();
    } else {
      writer<item_t<K, tuple<Sinks...>>>::around_kernel(
          call, ex, detail::item<K>(sink.each), tiles,
          [&] { around_kernel<K + 1>(call, ex, sink, tiles, enqueue); });
    }
  }

  __device__ explicit joined_writer(sink_type const& sink)
      : each_{{{writer<Sinks>(detail::item<I>(sink.each))}...}} {}

  template <int Length>
  [[nodiscard]] __device__ int head(index_t row) const {
    return detail::item<lead>(each_).template head<Length>(row);
  }

  __device__ __forceinline__ void put(index2 at, value_type const& value) {
    (detail::item<I>(each_).put(at, detail::item<I>(value)), ...);
  }

  template <int Length>
  __device__ __forceinline__ void collect(values<Length>& all, int i,
                                          value_type const& value) const {
    (detail::item<I>(each_).template collect<Length>(detail::item<I>(all), i,
                                                     detail::item<I>(value)),
     ...);
  }

  __device__ auto place(index2 at) const {
    return detail::tuple_of(detail::item<I>(each_).place(at)...);
  }

  template <class Kernel, int Length, class Place>
  __device__ __forceinline__ void put_packet(row_threads const& self, Place const& first, int k,
                                             int count, values<Length> const& all) {
    (detail::item<I>(each_).template put_packet<Kernel, Length, I == lead>(
         self, detail::item<I>(first), k, count, detail::item<I>(all)),
     ...);
  }

  template <int Length, int Rows>
  __device__ __forceinline__ void put_patch(index2 at, values<Length> const (&rows)[Rows]) {
    (put_member<Length, I>(at, rows), ...);
  }

  // With a barrier before each, since two writers of one type have the same shared memory.
  __device__ __forceinline__ void close(index_t tile) const {
    ((stores<Sinks> ? void() : __syncthreads(), detail::item<I>(each_).close(tile)), ...);
  }

 private:
  template <int Length, std::size_t K, int Rows>
  __device__ __forceinline__ void put_member(index2 at, values<Length> const (&rows)[Rows]) {
    item_t<K, values<Length>> own[Rows];
#pragma unroll
    for (int y = 0; y < Rows; ++y) own[y] = detail::item<K>(rows[y]);
    detail::item<K>(each_).template put_patch<Length>(at, own);
  }

  tuple<writer<Sinks>...> each_;
};

template <class... Sinks>
class writer<joined_sink<Sinks...>>
    : public joined_writer<std::index_sequence_for<Sinks...>, Sinks...> {
 public:
  using joined_writer<std::index_sequence_for<Sinks...>, Sinks...>::joined_writer;
};

}  // namespace furrow::detail::inline FURROW_MODE
