// The calls that go row by row, on the inside of a larger volume. Their peer is the same call on as
// many rows of an image.
#include <furrow/compact.cuh>
#include <furrow/reduce.cuh>

#include "compact/reference.cuh"
#include "volume/transform.cuh"

namespace bench::volume_rows_workloads {
namespace {

/// A gibibyte, whose rows start at multiples of 16 bytes.
template <class T>
volume_form const large{"", {512, 512, 4096 / sizeof(T)}, 16};
/// The same at odd addresses.
template <class T>
volume_form const odd{"", {511, 513, 4096 / sizeof(T) - 1}, 1};

template <class T>
void transform(trial& t, volume_form const& how) {
  auto const [in, out] = time_transform<T>(t, how);
  t.time_unverified("2D call", [ex = fw::gpu{stream()}, from = in.as_rows(), to = out.as_rows()] {
    fw::transform(ex, from, to, affine{});
  });
}

template <class T>
plane<T> flattened(trial& t, volume<T> const& in) {
  return reference::tabulate<T>(t, {1, in.size()},
                                [=] __device__(index_t, index_t i) { return in[i]; });
}

/// The items of a volume in as many rows, at the same pitch and alignment.
template <class T>
fw::view2d<T> same_rows(trial& t, volume_form const& how, volume<T> const& in) {
  auto const rows = volume<T>(t, how).as_rows();
  reference::for_each(
      in.size(), [=] __device__(index_t i) { rows(i / rows.cols(), i % rows.cols()) = in[i]; });
  return rows;
}

template <class T>
void reduce(trial& t, volume_form const& how) {
  auto const in = random_volume<T>(t, how);
  auto const out = view_of(t.scalar_output(reference::sum<u32>(t, flattened(t, in))));
  t.moves(in.bytes());

  fw::gpu const ex{stream()};
  t.time("furrow", [&, from = in.view()] { fw::reduce_async(ex, from, out, T{0}, sum{}); });
  t.time("2D call",
         [&, from = same_rows(t, how, in)] { fw::reduce_async(ex, from, out, T{0}, sum{}); });
}

template <class T>
void compact(trial& t, volume_form const& how) {
  auto const in = random_volume<T>(t, how);
  auto const kept = t.output(reference::kept(t, flattened(t, in)));
  auto const out = view_of(kept);
  auto const total = view_of(t.scalar_output(kept.cols));
  t.moves(in.bytes() + kept.bytes());

  fw::gpu const ex{stream()};
  t.time("furrow", [&, from = in.view()] { fw::compact_async(ex, from, out, total, is_kept{}); });
  t.time("2D call",
         [&, from = same_rows(t, how, in)] { fw::compact_async(ex, from, out, total, is_kept{}); });
}

template <class T>
void copy(trial& t, volume_form const& how) {
  volume_form const target{"", how.shape, 2 * how.inset};
  auto const in = random_volume<T>(t, how);
  auto const expected = [=] __device__(index_t layer, index_t row, index_t col) {
    return in(layer, row, col);
  };
  auto const out = output_like(t, target, tabulated<T>(t, target, expected));
  t.moves(in.bytes() + out.bytes());

  auto const size = [](index_t count) { return static_cast<std::size_t>(count); };
  auto const whole = [&](volume<T> const& side) {
    return cudaPitchedPtr{side.memory.data, side.memory.pitch, side.memory.row_bytes(),
                          size(side.held_rows())};
  };
  auto const corner = [&](volume<T> const& side) {
    return cudaPos{size(side.inset) * sizeof(T), size(side.inset), size(side.inset)};
  };
  cudaMemcpy3DParms all{};
  all.srcPtr = whole(in);
  all.srcPos = corner(in);
  all.dstPtr = whole(out);
  all.dstPos = corner(out);
  all.extent = {size(how.shape.cols) * sizeof(T), size(how.shape.rows), size(how.shape.layers)};
  all.kind = cudaMemcpyDeviceToDevice;

  fw::gpu const ex{stream()};
  t.time("furrow", [&, from = in.view(), to = out.view()] { fw::copy(ex, from, to); });
  t.time("cudaMemcpy3D", [&] { check(cudaMemcpy3DAsync(&all, stream())); });
}

template <class T>
void add_both(std::string const& call, void (*run)(trial&, volume_form const&)) {
  add("volume/" + call + "/" + name_of<T>(), [=](trial& t) { run(t, large<T>); });
  add("volume/" + call + "/" + name_of<T>() + "/odd", [=](trial& t) { run(t, odd<T>); });
}

void add_workloads() {
  add_both<u8>("transform", transform<u8>);
  add_both<f32>("transform", transform<f32>);
  add_both<u32>("reduce", reduce<u32>);
  add_both<u8>("compact", compact<u8>);
  add_both<u32>("compact", compact<u32>);
  add_both<u8>("copy", copy<u8>);
  add_both<f32>("copy", copy<f32>);
}

registration const workloads{add_workloads};

}  // namespace
}  // namespace bench::volume_rows_workloads
