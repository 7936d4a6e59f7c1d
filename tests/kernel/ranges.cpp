// With FURROW_NVTX, each call is a range. This suite stands in for the profiler.
#define FURROW_NVTX
#include <furrow/furrow.cuh>
#include <string>

#include "support/functions.hpp"

namespace {

std::string domain;
std::string ranges;  // such as "make_array(fill())"

nvtxDomainHandle_t create_domain(char const* name) {
  domain = name;
  return reinterpret_cast<nvtxDomainHandle_t>(&domain);
}

int push(nvtxDomainHandle_t /*in*/, nvtxEventAttributes_t const* event) {
  ranges.append(event->message.ascii).append("(");
  return 0;
}

int pop(nvtxDomainHandle_t /*in*/) {
  ranges += ')';
  return 0;
}

int attach(NvtxGetExportTableFunc_t export_table) {
  auto const* const callbacks =
      static_cast<NvtxExportTableCallbacks const*>(export_table(NVTX_ETID_CALLBACKS));
  NvtxFunctionTable table = nullptr;
  unsigned size = 0;
  callbacks->GetModuleFunctionTable(NVTX_CB_MODULE_CORE2, &table, &size);
  *table[NVTX_CBID_CORE2_DomainCreateA] = reinterpret_cast<NvtxFunctionPointer>(create_domain);
  *table[NVTX_CBID_CORE2_DomainRangePushEx] = reinterpret_cast<NvtxFunctionPointer>(push);
  *table[NVTX_CBID_CORE2_DomainRangePop] = reinterpret_cast<NvtxFunctionPointer>(pop);
  return 1;
}

std::string name_of(std::string const& function) { return function.substr(0, function.find('<')); }

}  // namespace

#define CHECK_RANGE(function, ...) \
  ranges.clear();                  \
  (void)fw::function(__VA_ARGS__); \
  CHECK(ranges == name_of(#function) + "()")

TEST_CASE("each call is one range of its own name, which an exception ends too") {
  InitializeInjectionNvtx2_fnptr = attach;
  fw::cpu const ex;
  auto in = fw::make_array<int>(ex, {2, 2}, 1);
  CHECK(domain == "furrow");
  CHECK(ranges == "make_array(fill())");

  auto out = fw::make_array<int>(ex, in.shape());
  auto yes = fw::make_array<int>(ex, 4);
  auto no = fw::make_array<int>(ex, 4);
  auto total = fw::make_array<index_t>(ex, 1);
  auto const src = fw::sampler(in, fw::border::clamp);
  auto const one = [](auto&&... /*anything*/) { return 1; };
  fw::pattern const centre{{0, 0}};

  CHECK_RANGE(for_each, ex, 1, one);
  CHECK_RANGE(tabulate, ex, out, one);
  CHECK_RANGE(transform, ex, in, out, one);
  CHECK_RANGE(fill, ex, out, 1);
  CHECK_RANGE(copy, ex, in, out);
  CHECK_RANGE(copy_async, ex, in, out);
  CHECK_RANGE(upload, ex, in);
  CHECK_RANGE(download, ex, in);
  CHECK_RANGE(reduce, ex, in, 0, add{});
  CHECK_RANGE(reduce_async, ex, in, total, index_t{0}, add{});
  CHECK_RANGE(sum, ex, in);
  CHECK_RANGE(argmin, ex, in);
  CHECK_RANGE(argmax, ex, in);
  CHECK_RANGE(reduce_rows, ex, in, yes.sub(0, 2), 0, add{});
  CHECK_RANGE(reduce_cols, ex, in, yes.sub(0, 2), 0, add{});
  CHECK_RANGE(reduce_layers, ex, no.view().reshape({4, 1, 1}), yes, 0, add{});
  CHECK_RANGE(histogram, ex, in, yes);
  CHECK_RANGE(inclusive_scan, ex, in, out, add{});
  CHECK_RANGE(exclusive_scan, ex, in, out, 0, add{});
  CHECK_RANGE(expand, ex, in, yes, one);
  CHECK_RANGE(unique, ex, in, yes);
  CHECK_RANGE(run_lengths, ex, in, yes, no);
  CHECK_RANGE(count, ex, in, one);
  CHECK_RANGE(count_async, ex, in, total, one);
  CHECK_RANGE(compact, ex, in, one);
  CHECK_RANGE(compact, ex, in, yes, one);
  CHECK_RANGE(compact_async, ex, in, yes, total, one);
  CHECK_RANGE(compact_by, ex, in, in, yes);
  CHECK_RANGE(compact_by_async, ex, in, in, yes, total);
  CHECK_RANGE(split, ex, in, one);
  CHECK_RANGE(split, ex, in, yes, no, one);
  CHECK_RANGE(split_async, ex, in, yes, no, total, one);
  CHECK_RANGE(partition, ex, in, yes, one);
  CHECK_RANGE(partition_async, ex, in, yes, total, one);
  CHECK_RANGE(where, ex, in, one);
  CHECK_RANGE(where, ex, in, yes, one);
  CHECK_RANGE(where_async, ex, in, yes, total, one);
  CHECK_RANGE(sample, ex, src, out, centre);
  CHECK_RANGE(stencil<1>, ex, src, out, one);
  CHECK_RANGE(stencil, ex, src, out, centre, one);
  CHECK_RANGE(correlate, ex, src, out, in);
  CHECK_RANGE(correlate, ex, src, out, fw::separable({1}, {1}));
  CHECK_RANGE(gaussian, ex, src, out, 2);
  CHECK_RANGE(erode, ex, src, out, centre);
  CHECK_RANGE(opening, ex, src, out, centre);
  CHECK_RANGE(closing, ex, src, out, centre);
  CHECK_RANGE(box_mean, ex, src, out, {1, 2});
  CHECK_RANGE(dilate, ex, src, out, centre);
  CHECK_RANGE(median<0>, ex, src, out);
  CHECK_RANGE(lbp, ex, src, out);
  CHECK_RANGE(label, ex, in, out, fw::connectivity::four);
  CHECK_RANGE(label_async, ex, in, out, total, fw::connectivity::four);
  CHECK_RANGE(measure_blobs, ex, in, fw::view1d<fw::blob, fw::host>{}, fw::truncated);
  CHECK_RANGE(for_each_band, ex, in, out, {}, one);

  ranges.clear();
  CHECK_REFUSED("overlaps", fw::erode(ex, src, in, centre));
  CHECK(ranges == "erode()");
}
