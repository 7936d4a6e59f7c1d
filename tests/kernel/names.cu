// The kernels that each call starts, as a profiler names them.
#include <cstring>
#include <furrow/compact.cuh>
#include <furrow/reduce.cuh>
#include <string>

#include "filter/compiled.hpp"
#include "support/both_ways.hpp"
#include "support/cuda.hpp"
#include "support/functions.hpp"

namespace {

struct seven {
  __device__ u8 operator()(auto... /*anything*/) const { return 7; }
};

// The mangled names of the kernels that `queue` starts.
template <class Queue>
std::vector<std::string> kernels_of(cudaStream_t stream, Queue queue) {
  captured_graph const graph(stream, queue);
  std::vector<cudaGraphNode_t> nodes(16);
  std::size_t count = nodes.size();
  fw::check(cudaGraphGetNodes(graph.get(), nodes.data(), &count));
  nodes.resize(count);

  std::vector<std::string> names;
  for (cudaGraphNode_t node : nodes) {
    cudaGraphNodeType type{};
    fw::check(cudaGraphNodeGetType(node, &type));
    if (type != cudaGraphNodeTypeKernel) continue;
    cudaKernelNodeParams params{};
    char const* name = nullptr;
    fw::check(cudaGraphKernelNodeGetParams(node, &params));
    fw::check(cudaFuncGetName(&name, params.func));
    if (std::strstr(name, "guard_scratch") == nullptr) names.emplace_back(name);
  }
  return names;
}

}  // namespace

TEST_CASE("a kernel is named after its call and its way of working, and briefly <gpu>") {
  owned_stream const stream;
  fw::gpu const ex{stream.get()};
  auto in = fw::make_array<u8>(ex, {30, 40});
  auto out = fw::make_array<u8>(ex, in.shape());
  auto list = fw::make_array<u8>(ex, 2 * in.size());
  auto total = fw::make_array<index_t>(ex, 1);
  auto const src = fw::sampler(in, fw::border::clamp);
  auto const yes = list.sub(0, in.size());
  auto const no = list.sub(in.size(), in.size());
  auto const box = fw::pattern::box(1);

  auto const check = [&](std::string const& call, char const* way, auto queue) {
    auto const names = kernels_of(stream.get(), queue);
    REQUIRE(!names.empty());
    std::string const& last = names.back();
    INFO(last);
    CHECK(last.find(std::to_string(call.size() + 7) + call + "_kernel") != std::string::npos);
    CHECK(last.find(way) != std::string::npos);
    CHECK(last.size() < 256);
  };
  // This also shows that the second run of every case does reach the main kernels.
  char const* const map = small_kernels ? "element_kernel" : "packet_kernel";
  char const* const window = small_kernels ? "window_source" : "patch_kernel";

  check("for_each", map, [&] { fw::for_each(ex, 100, seven{}); });
  check("tabulate", map, [&] { fw::tabulate(ex, out, seven{}); });
  check("transform", map, [&] { fw::transform(ex, in, out, seven{}); });
  check("fill", map, [&] { fw::fill(ex, out, u8{1}); });
  check("copy", map, [&] { fw::copy(ex, in, out); });
  check("reduce", map,
        [&] { fw::reduce_async(ex, in.sub({0, 0, 30, 9}), total, index_t{0}, add{}); });
  check("count", "packet_kernel", [&] { fw::count_async(ex, in, total, seven{}); });
  check("compact", "compaction_kernel", [&] { fw::compact_async(ex, in, list, total, seven{}); });
  check("compact_by", "compaction_kernel", [&] { fw::compact_by_async(ex, in, in, list, total); });
  check("split", "compaction_kernel", [&] { fw::split_async(ex, in, yes, no, total, seven{}); });
  check("partition", "compaction_kernel",
        [&] { fw::partition_async(ex, in, list, total, seven{}); });
  check("where", "compaction_kernel", [&] { fw::where_async(ex, 100, list, total, seven{}); });
  check("sample", "sample_tile_kernel", [&] { fw::sample(ex, src, out, {{0, 1}}); });
  check("stencil", window, [&] { fw::stencil<1>(ex, src, out, seven{}); });
  check("correlate", "separable_kernel",
        [&] { compiled::correlate(ex, src, out.view(), fw::separable({1}, {1, 1})); });
  check("correlate", window, [&] { compiled::gaussian(ex, src, out.view(), 1); });
  check("morphology", window, [&] { compiled::erode(ex, src, out.view(), box); });
  check("morphology", window, [&] { compiled::dilate(ex, src, out.view(), box); });
  check("box_mean", "sliding_kernel", [&] { compiled::box_mean(ex, src, out.view(), {2, 40}); });
  check("median", window, [&] { compiled::median<1>(ex, src, out.view()); });
  check("lbp", window, [&] { compiled::lbp(ex, src, out.view(), {}); });
}
