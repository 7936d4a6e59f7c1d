// A sink that applies a projection to what it receives, and hands the result to another. With it, a
// filter's own kernel also does the map or the reduction that takes its result.
#pragma once

#include <furrow/expr/writer.cuh>

namespace furrow::detail::inline FURROW_MODE {

// It receives the values of leaf K of `from`, a 2D source, and loads those of the other leaves.
template <std::size_t K, class Source, class Sink>
struct projecting_sink {
  using form = as_element<typename item_t<K, typename Source::leaf_tuple>::value_type>;
  using stored_bytes = typename Sink::stored_bytes;
  static constexpr int bytes_in_flight = Sink::bytes_in_flight;
  static constexpr int elements_each = Sink::elements_each;

  Source from;
  Sink sink;
  tuple<row_index> planes{};  // it needs each value's own row, so rows cannot be merged
};

template <std::size_t K, class Source, class Sink>
class writer<projecting_sink<K, Source, Sink>>
    : public accumulating_writer<writer<projecting_sink<K, Source, Sink>>> {
  using sink_type = projecting_sink<K, Source, Sink>;
  using value_type = typename sink_type::form::type;
  using leaves = typename Source::leaf_tuple::indices;

 public:
  template <int Length>
  using values = packet<value_type, Length>;

  template <class Call, class Enqueue>
  static void around_kernel(Call const& call, gpu const& ex, sink_type& sink, index_t tiles,
                            Enqueue enqueue) {
    writer<Sink>::around_kernel(call, ex, sink.sink, tiles, enqueue);
  }

  __device__ explicit writer(sink_type const& sink) : from_(sink.from), out_(sink.sink) {}

  __device__ __forceinline__ void put(index2 at, value_type const& value) {
    values<1> one;
    one.set(0, value);
    out_.put(at, detail::invoke_at<typename Sink::form>(from_.project,
                                                        fetched<1>(at, one, leaves{}), 0));
  }

  template <int Length>
  __device__ __forceinline__ void collect(values<Length>& all, int i,
                                          value_type const& value) const {
    all.set(i, value);
  }

  template <int Length>
  __device__ __forceinline__ void put_values(index2 at, int offset, values<Length> const& all) {
#pragma unroll
    for (int i = 0; i < Length; ++i) put({at.row, at.col + offset + i}, all[i]);
  }

  template <int Length, int Rows>
  __device__ __forceinline__ void put_patch(index2 at, values<Length> const (&rows)[Rows]) {
    decltype(fetched<Length>(at, rows[0], leaves{})) inputs[Rows];
#pragma unroll
    for (int y = 0; y < Rows; ++y)
      inputs[y] = fetched<Length>({at.row + y, at.col}, rows[y], leaves{});
    typename writer<Sink>::template values<Length> results[Rows];
#pragma unroll
    for (int i = 0; i < Rows * Length; ++i) {
      out_.template collect<Length>(
          results[i / Length], i % Length,
          detail::invoke_at<typename Sink::form>(from_.project, inputs[i / Length], i % Length));
    }
    out_.template put_patch<Length>(at, results);
  }

  __device__ __forceinline__ void close(index_t tile) { out_.close(tile); }

 private:
  // A packet of each leaf from `at` on.
  template <int Length, std::size_t... I>
  __device__ __forceinline__ auto fetched(index2 at, values<Length> const& own,
                                          std::index_sequence<I...> /*leaves*/) const {
    return detail::tuple_of(fetched<Length, I>(at, own)...);
  }

  template <int Length, std::size_t I>
  __device__ __forceinline__ auto fetched([[maybe_unused]] index2 at,
                                          [[maybe_unused]] values<Length> const& own) const {
    using leaf = item_t<I, typename Source::leaf_tuple>;
    if constexpr (I == K) {
      return own;
    } else if constexpr (Length == 1 && !index_leaf<leaf> &&
                         leaf::bytes == word_width(align_of<typename leaf::value_type>)) {
      // A plain load would wait for the store before it. No other thread writes this element.
      packet<typename leaf::value_type, 1> one;
      one.set(0, detail::bit_cast<typename leaf::value_type>(
                     __ldg(reinterpret_cast<word<leaf::bytes> const*>(
                         detail::item<I>(from_.leaves).address(at.row, at.col)))));
      return one;
    } else {
      return detail::fetch<Length>(detail::cursor(detail::item<I>(from_.leaves), at.row, at.col),
                                   0);
    }
  }

  Source const& from_;
  writer<Sink> out_;
};

}  // namespace furrow::detail::inline FURROW_MODE
