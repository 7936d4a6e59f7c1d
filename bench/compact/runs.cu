// unique and run_lengths, on runs of a random length.
#include <furrow/compact.cuh>

#include "compact/reference.cuh"
#include "scan/peers.cuh"
#include "support/views.cuh"
#include "support/workload.cuh"

namespace bench::compact_runs_workloads {
namespace {

template <class T>
void runs(trial& t, unsigned mean_length, bool with_lengths) {
  index_t const size = gibibyte_of<T>().cols;
  auto const starts_run = [=] __device__(index_t i) {
    return i == 0 || random_bits(0, i) % mean_length == 0;
  };
  auto const in = reference::sums_before<T>(t, size, [=] __device__(index_t i) {
                    return static_cast<T>(starts_run(i + 1) ? 1 + random_bits(1, i) % 200 : 0);
                  }).columns(0, size);
  auto const firsts =
      reference::copy_if<T>(t, size, [=] __device__(index_t i) { return in.data[i]; }, starts_run);
  auto const values = t.output(firsts);
  auto const total = t.scalar_output(firsts.size());
  scratch const temporary{t.allocate<char>(scratch_extent)};

  fw::gpu const ex{stream()};
  auto const from = view_of(in);
  auto const to = view_of(values);
  auto const count = view_of(total);
  if (!with_lengths) {
    t.moves(in.bytes() + values.bytes());
    t.time("furrow", [&] { fw::unique_async(ex, from, to, count); });
    return t.time("cub", [&] { cub_unique(in, values, total, temporary); });
  }
  auto const length_from = [=] __device__(index_t i) {
    index_t end = i + 1;
    while (end < size && in.data[end] == in.data[i]) ++end;
    return static_cast<u32>(end - i);
  };
  auto const lengths = t.output(reference::copy_if<u32>(t, size, length_from, starts_run));
  t.moves(in.bytes() + values.bytes() + lengths.bytes());
  t.time("furrow",
         [&, sizes = view_of(lengths)] { fw::run_lengths_async(ex, from, to, sizes, count); });
  t.time("cub", [&] { cub_run_lengths(in, values, lengths, total, temporary); });
}

template <class T>
void add_runs() {
  for (bool const with_lengths : {false, true}) {
    for (unsigned const mean : {2U, 16U, 1000U}) {
      add((with_lengths ? "run_lengths/" : "unique/") + name_of<T>() + "/mean" +
              std::to_string(mean),
          [=](trial& t) { runs<T>(t, mean, with_lengths); });
    }
  }
}

void add_workloads() {
  add_runs<u32>();
  add_runs<u8>();
}

registration const workloads{add_workloads};

}  // namespace
}  // namespace bench::compact_runs_workloads
