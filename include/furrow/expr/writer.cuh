// A writer is the GPU's side of a sink. The sink is a kernel argument that all threads share. Each
// thread constructs its own writer<Sink> from it, passes its values to that, and then closes it.
#pragma once

#include <furrow/expr/fetch.cuh>
#include <furrow/expr/sink.hpp>
#include <furrow/runtime/enqueue.hpp>

namespace furrow::detail::inline FURROW_MODE {

// Specialised for each sink, under #ifdef __CUDACC__ or in a .cuh. A writer that derives from
// accumulating_writer inherits the operations marked (*) below, and defines put_values instead.
template <class Sink>
class writer;

// The templates take Length, the number of elements in a packet. The concept tries them with 1.
template <class Sink, class Writer = writer<Sink>>
concept has_writer = requires(Sink& sink, Writer& out, index2 at, sink_value<Sink> const& value,
                              typename Writer::template values<1>& values, row_threads const& self,
                              public_call const& call, gpu const& ex, void (*enqueue)()) {
  // (*) Runs on the host, and calls enqueue(), which launches the kernel with a block per tile.
  // It may first change the sink, to give it scratch memory, and may launch more kernels after.
  Writer::around_kernel(call, ex, sink, index_t{/*tiles*/}, enqueue);

  // All threads of the block call these two, first and last, so both may have barriers.
  Writer(sink);
  out.close(index_t{/*tile number*/});

  // Receives a single value.
  out.put(at, value);

  // A packet arrives in two steps. collect() adds each of its values, from index 0 up, to a
  // values<Length>, which starts uninitialised and may be any type: the elements, or their sum.
  out.template collect<1>(values, int{/*index*/}, value);
  // (*) put_packet() then receives that as packet k of the `count` that start at place(at). If
  // k >= count there is no such packet, and `values` holds nothing. `self` is the thread's place in
  // its row, and the first template argument is the kernel's kernel_grid. In a zipped output, one
  // writer's
  // head() decides where all packets start. A third template argument, Leads, is true for that one.
  out.template put_packet<tile_grid, 1>(self, out.place(at), int{/*k*/}, int{/*count*/}, values);

  out.place(at);                       // (*) whatever put_packet needs to find position `at`
  out.template head<1>(at.row);        // (*) the number of single elements before a row's packets
  Writer::takes_packets;               // (*) if false, every value goes to put()
  Writer::template works_together<1>;  // (*) whether all threads of a row must call put_packet
};

// A stencil's kernels also write patches. A patch is a collected packet in each of several
// consecutive rows of one layer. It starts at `at`, and lies wholly within the output.
template <class Sink, class Writer = writer<Sink>>
concept has_patch_writer =
    has_writer<Sink> &&
    requires(Writer& out, index2 at, typename Writer::template values<1> const (&rows)[2]) {
      out.template put_patch<1>(at, rows);  // (*)
    };

// For an empty input. There is no kernel to launch, but the sink may still have a result to write.
template <class Call, class Sink>
void finish_empty_sink(Call const& call, gpu const& ex, Sink sink) {
  writer<Sink>::around_kernel(call, ex, sink, 0, [] {});
}

// Launches a kernel body that has a member `sink`, with a block per tile, through around_kernel.
template <class Call, class Body>
void enqueue_into_sink(Call const& call, gpu const& ex, Body body, shape2 tiles,
                       int shared_bytes = 0) {
  static_assert(sink_like<decltype(body.sink)>, "furrow: see sink_like in expr/sink.hpp");
  static_assert(has_writer<decltype(body.sink)>, "furrow: see has_writer in expr/writer.cuh");
  writer<decltype(body.sink)>::around_kernel(call, ex, body.sink, tiles.rows * tiles.cols, [&] {
    detail::enqueue(call, ex, body, tiles, shared_bytes);
  });
}

// The same for a body that has a function tiles().
template <class Call, class Body>
void enqueue_into_sink(Call const& call, gpu const& ex, Body const& body, int shared_bytes = 0) {
  detail::enqueue_into_sink(call, ex, body, body.tiles(), shared_bytes);
}

// The base of a Writer that combines its values and stores none at its own position. The Writer
// gets each packet as put_values(at, offset, values), which starts `offset` columns after `at`.
template <class Writer>
class accumulating_writer {
  friend Writer;
  accumulating_writer() = default;

 public:
  static constexpr bool takes_packets = true;
  template <int Length>
  static constexpr bool works_together = false;

  template <class Call, class Sink, class Enqueue>
  static void around_kernel(Call const& /*call*/, gpu const& /*ex*/, Sink& /*sink*/,
                            index_t /*tiles*/, Enqueue enqueue) {
    enqueue();
  }

  // Packets start with the row, not at an aligned address, so that the order of the operations, and
  // with it a float result, does not depend on the alignment of the data.
  template <int Length>
  [[nodiscard]] __device__ int head(index_t /*row*/) const {
    return 0;
  }

  [[nodiscard]] __device__ index2 place(index2 at) const { return at; }

  template <class Kernel, int Length, bool Leads = true, class Values>
  __device__ __forceinline__ void put_packet(row_threads const& /*self*/, index2 first, int k,
                                             int count, Values const& values) {
    if (k < count) static_cast<Writer*>(this)->put_values(first, k * Length, values);
  }

  template <int Length, int Rows, class Values>
  __device__ __forceinline__ void put_patch(index2 at, Values const (&rows)[Rows]) {
#pragma unroll
    for (int y = 0; y < Rows; ++y)
      static_cast<Writer*>(this)->put_values({at.row + y, at.col}, 0, rows[y]);
  }
};

// The writer of a plane_sink. I numbers the planes.
template <class Indices, class... Ts>
class plane_writer;

template <std::size_t... I, class... Ts>
class plane_writer<std::index_sequence<I...>, Ts...> {
  using value_type = tuple<element_t<Ts>...>;
  using pointers = tuple<element_t<Ts>*...>;

  // Bytes of shared memory per thread, if packets are transposed there to coalesce their stores.
  template <int Length>
  static constexpr int transposed = max(0, transposed_bytes<element_t<Ts>, Length>...);

 public:
  template <int Length>
  using values = tuple<packet<element_t<Ts>, Length>...>;

  static constexpr bool takes_packets =
      sizeof...(Ts) != 0 && ((size_of<element_t<Ts>> <= tuning::max_packet_bytes) && ...);
  template <int Length>
  static constexpr bool works_together = transposed<Length> != 0;

  template <class Call, class Enqueue>
  static void around_kernel(Call const& /*call*/, gpu const& /*ex*/, plane_sink<Ts...>& /*sink*/,
                            index_t /*tiles*/, Enqueue enqueue) {
    enqueue();
  }

  __device__ explicit plane_writer(plane_sink<Ts...> const& sink) : sink_(sink) {}

  // Aligns the stores to the first plane. Other planes and leaves get whatever alignment results.
  template <int Length>
  [[nodiscard]] __device__ int head([[maybe_unused]] index_t row) const {
    if constexpr (Length == 1) {
      return 0;
    } else {
      auto const& lead = detail::item<0>(sink_.planes);
      return elements_to_align(address_of(lead.address(row, 0)), lead.bytes, Length);
    }
  }

  __device__ __forceinline__ void put(index2 at, value_type const& members) const {
    sink_.put(at, members);
  }

  template <int Length>
  __device__ __forceinline__ void collect(values<Length>& all, int i,
                                          value_type const& members) const {
    (detail::item<I>(all).set(i, detail::item<I>(members)), ...);
  }

  [[nodiscard]] __device__ pointers place(index2 at) const {
    return detail::cursors(sink_.planes, at.row, at.col);
  }

  template <class Kernel, int Length, bool Leads = true>
  __device__ __forceinline__ void put_packet(row_threads const& self, pointers const& first, int k,
                                             int count, values<Length> const& all) const {
    (detail::store_packet<Kernel, transposed<Length>, (Leads && I == 0)>(
         self, detail::item<I>(all), detail::item<I>(first), k, count),
     ...);
  }

  template <int Length, int Rows>
  __device__ __forceinline__ void put_patch(index2 at, values<Length> const (&rows)[Rows]) const {
    (store_patch<Length, I>(detail::item<I>(sink_.planes), at, rows), ...);
  }

  __device__ void close(index_t /*tile*/) const {}

 private:
  // Stores member K. One test of the alignment decides whether all rows get vectorized stores.
  template <int Length, std::size_t K, class Leaf, int Rows>
  __device__ __forceinline__ static void store_patch(Leaf const& out, index2 at,
                                                     values<Length> const (&rows)[Rows]) {
    constexpr int width = packet<typename Leaf::value_type, Length>::width;
    auto* const to = out.address(at.row, at.col);
    if (misalignment(to, width) == 0 && out.pitch % width == 0) {
#pragma unroll
      for (int y = 0; y < Rows; ++y)
        detail::item<K>(rows[y]).store_words(detail::advance_bytes(to, y * out.pitch));
    } else {
#pragma unroll
      for (int y = 0; y < Rows; ++y)
        detail::item<K>(rows[y]).store(detail::advance_bytes(to, y * out.pitch));
    }
  }

  plane_sink<Ts...> const& sink_;
};

template <class... Ts>
class writer<plane_sink<Ts...>> : public plane_writer<std::index_sequence_for<Ts...>, Ts...> {
 public:
  using plane_writer<std::index_sequence_for<Ts...>, Ts...>::plane_writer;
};

// The writer of a joined_sink, which forwards each operation to a writer for each member.
template <class Indices, class... Sinks>
class joined_writer;

template <std::size_t... I, class... Sinks>
class joined_writer<std::index_sequence<I...>, Sinks...> {
  using sink_type = joined_sink<Sinks...>;
  using value_type = typename sink_type::form::type;
  // Spelled out for has_writer: nvcc's host pass drops device code, and deduces `auto` as void.
  using places = tuple<decltype(std::declval<writer<Sinks> const&>().place(index2{}))...>;

  template <class Sink>
  static constexpr bool stores = Sink::stored_bytes::size() != 0;

  // The first sink that stores decides where packets start, or the last sink if none stores.
  static constexpr std::size_t lead = min(sizeof...(I) - 1, (stores<Sinks> ? I : sizeof...(I))...);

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

  [[nodiscard]] __device__ places place(index2 at) const {
    return detail::tuple_of(detail::item<I>(each_).place(at)...);
  }

  template <class Kernel, int Length>
  __device__ __forceinline__ void put_packet(row_threads const& self, places const& first, int k,
                                             int count, values<Length> const& all) {
    (detail::item<I>(each_).template put_packet<Kernel, Length, I == lead>(
         self, detail::item<I>(first), k, count, detail::item<I>(all)),
     ...);
  }

  template <int Length, int Rows>
  __device__ __forceinline__ void put_patch(index2 at, values<Length> const (&rows)[Rows]) {
    (put_member<Length, I>(at, rows), ...);
  }

  // A writer that accumulates needs a barrier first: two of one type use the same shared memory.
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
