#include <furrow/array.cuh>

#include "support/reference.cuh"
#include "support/views.cuh"
#include "support/workload.cuh"

namespace bench::array_transfer_workloads {
namespace {

/// Takes a contender's bytes, from any memory space, to the output that is verified.
auto copied_into(plane<u8> out) {
  return [out](auto const& array) { copy_bytes(array.data(), out.data, out.bytes()); };
}

void upload(trial& t) {
  auto const in = reference::random<u8>(t, gibibyte_of<u8>());
  auto const out = t.output(in);
  auto pinned = fw::make_pinned_array<u8>(in.size());
  copy_bytes(in.data, pinned.data(), in.bytes());
  t.moves(in.bytes());

  fw::gpu const ex{stream()};
  t.time("furrow", [&] { return fw::upload(ex, pinned); }, copied_into(out));
  t.time("memcpy", [&] { copy_bytes(pinned.data(), out.data, out.bytes()); });
}

/// Times cudaMemcpyAsync into pinned memory that no other contender has written.
void time_memcpy_to_pinned(trial& t, plane<u8> in, plane<u8> out) {
  auto pinned = fw::make_pinned_array<u8>(in.size());
  auto const call = [&] {
    copy_bytes(in.data, pinned.data(), in.bytes());
    return pinned.view();
  };
  t.time("memcpy", call, copied_into(out));
}

void copy_to_pinned(trial& t) {
  auto const in = reference::random<u8>(t, gibibyte_of<u8>());
  auto const out = t.output(in);
  auto pinned = fw::make_pinned_array<u8>(in.size());
  t.moves(in.bytes());

  fw::gpu const ex{stream()};
  auto const from = view_of(in);
  auto const call = [&] {
    fw::copy(ex, from, pinned);
    return pinned.view();
  };
  t.time("furrow", call, copied_into(out));
  time_memcpy_to_pinned(t, in, out);
}

/// Each call also makes the host array, from the memory of the last.
void download(trial& t) {
  auto const in = reference::random<u8>(t, {1, 256 * mebibyte});
  auto const out = t.output(in);
  t.moves(in.bytes());

  fw::gpu const ex{stream()};
  auto const from = view_of(in);
  t.time("furrow", [&] { return fw::download(ex, from); }, copied_into(out));
  time_memcpy_to_pinned(t, in, out);
}

/// Rows of 17 floats, which are padded on the GPU, beside the same floats as a list.
template <bool Uploads>
void short_rows(trial& t) {
  fw::shape2 const shape{4'000'000, 17};
  auto const list = reference::random<f32>(t, {1, shape.rows * shape.cols});
  auto const out = t.output(list);
  t.moves(list.bytes());

  fw::gpu const ex{stream()};
  auto const on_host = fw::download(ex, view_of(list));
  auto const rows = fw::upload(ex, on_host.reshape(shape));
  auto const time = [&](char const* contender, auto const& on_cpu, auto const& on_gpu, auto to) {
    auto const call = [&] {
      if constexpr (Uploads) {
        return fw::upload(ex, on_cpu);
      } else {
        return fw::download(ex, on_gpu);
      }
    };
    t.time(contender, call, [&](auto const& made) { fw::copy(ex, made, to); });
  };
  time("furrow", on_host.reshape(shape), rows, view_of(out).reshape(shape));
  time("a list", on_host, view_of(list), view_of(out));
}

void add_workloads() {
  add("transfer/upload_pinned", upload);
  add("transfer/copy_to_pinned", copy_to_pinned);
  add("transfer/download/256Mi", download);
  add("transfer/upload/4Mx17", short_rows<true>);
  add("transfer/download/4Mx17", short_rows<false>);
}

registration const workloads{add_workloads};

}  // namespace
}  // namespace bench::array_transfer_workloads
