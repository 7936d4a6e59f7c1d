// Breadth-first search, as a loop of expand and compact. On the GPU the loop is a `while` node of a
// CUDA graph: the frontier's size stays on the device, and the host waits only once, at the end.

#include <furrow/array.cuh>
#include <furrow/compact.cuh>
#include <furrow/launch.cuh>

#include <algorithm>
#include <cuda/atomic>
#include <iostream>
#include <memory>
#include <queue>
#include <random>
#include <vector>

#include "support/executor.hpp"

namespace fw = furrow;

constexpr char const* usage = "[--side N] [--cpu | --gpu]";
constexpr int unreached = -1;

/// The edges of vertex v lead to targets[first_edge[v]] up to targets[first_edge[v + 1] - 1].
struct network {
  std::vector<int> first_edge{0};
  std::vector<int> targets;
};

/// A square of one-way streets, some of them closed, with an airport that flies everywhere near it.
network streets(int side) {
  network made;
  std::mt19937 random;
  int const size = side * side;
  for (int v = 0; v < size; ++v) {
    for (int const next : {v - side, v - 1, v + 1, v + side}) {
      if (next >= 0 && next < size && (v == 0 || random() % 4 != 0)) made.targets.push_back(next);
    }
    for (int k = 0; v == size / 2 && k < size / 8; ++k) made.targets.push_back(v + k);
    made.first_edge.push_back(static_cast<int>(made.targets.size()));
  }
  return made;
}

std::vector<int> plain_search(network const& graph) {
  std::vector<int> distances(graph.first_edge.size() - 1, unreached);
  distances[0] = 0;
  for (std::queue<int> waiting{{0}}; !waiting.empty(); waiting.pop()) {
    int const v = waiting.front();
    for (int edge = graph.first_edge[v]; edge < graph.first_edge[v + 1]; ++edge) {
      if (int const next = graph.targets[edge]; distances[next] == unreached) {
        distances[next] = distances[v] + 1;
        waiting.push(next);
      }
    }
  }
  return distances;
}

struct visit {
  int vertex;
  int distance;
};

template <class Space>
struct edges_of {
  fw::view1d<int const, Space> first_edge;
  fw::view1d<int const, Space> targets;
  fw::view1d<visit const, Space> frontier;

  /// How many edges lead on from a visit...
  __host__ __device__ int operator()(visit from) const {
    return first_edge[from.vertex + 1] - first_edge[from.vertex];
  }
  /// ...and where the k-th of those of the frontier's i-th does.
  __host__ __device__ visit operator()(fw::index_t i, fw::index_t k) const {
    return {targets[first_edge[frontier[i].vertex] + k], frontier[i].distance + 1};
  }
};

/// Holds for the one visit that gets to a vertex first. compact_async calls it once for each.
template <class Space>
struct claims {
  fw::view1d<int, Space> distances;

  __host__ __device__ bool operator()(visit to) const {
    int expected = unreached;
    return cuda::atomic_ref<int, cuda::thread_scope_device>(distances[to.vertex])
        .compare_exchange_strong(expected, to.distance, cuda::memory_order_relaxed);
  }
};

__global__ void go_on_if(cudaGraphConditionalHandle loop, fw::view1d<fw::index_t const> count) {
  cudaGraphSetConditional(loop, count[0] != 0 ? 1 : 0);
}

/// Calls `step` until count[0] is zero.
template <class Step>
void repeat(fw::cpu /*ex*/, fw::view1d<fw::index_t const, fw::host> count, Step step) {
  while (count[0] != 0) step();
}

/// The same by the GPU itself: `step` is called once, and what it queues becomes the loop's body.
template <class Step>
void repeat(fw::gpu ex, fw::view1d<fw::index_t const> count, Step step) {
  cudaGraph_t graph = nullptr;
  fw::check(cudaGraphCreate(&graph, 0));
  std::shared_ptr<CUgraph_st> const graph_owner{graph, cudaGraphDestroy};

  cudaGraphNodeParams loop{};
  loop.type = cudaGraphNodeTypeConditional;
  loop.conditional.type = cudaGraphCondTypeWhile;
  loop.conditional.size = 1;
  fw::check(cudaGraphConditionalHandleCreate(&loop.conditional.handle, graph, 1,
                                             cudaGraphCondAssignDefault));
  cudaGraphNode_t node = nullptr;
#if CUDART_VERSION >= 13000
  fw::check(cudaGraphAddNode(&node, graph, nullptr, nullptr, 0, &loop));
#else
  fw::check(cudaGraphAddNode(&node, graph, nullptr, 0, &loop));
#endif

  cudaGraph_t body = loop.conditional.phGraph_out[0];
  fw::check(cudaStreamBeginCaptureToGraph(ex.stream(), body, nullptr, nullptr, 0,
                                          cudaStreamCaptureModeGlobal));
  step();
  fw::launch(ex, {.grid = 1, .block = 1}, go_on_if, loop.conditional.handle, count);
  fw::check(cudaStreamEndCapture(ex.stream(), &body));

  cudaGraphExec_t instance = nullptr;
  fw::check(cudaGraphInstantiate(&instance, graph));
  std::shared_ptr<CUgraphExec_st> const instance_owner{instance, cudaGraphExecDestroy};
  fw::check(cudaGraphLaunch(instance, ex.stream()));
  ex.wait();
}

template <class Ex>
void search(Ex ex, network const& graph) {
  auto const first_edge = fw::upload(ex, graph.first_edge);
  auto const targets = fw::upload(ex, graph.targets);
  auto distances = fw::make_array<int>(ex, first_edge.size() - 1, unreached);
  fw::fill(ex, distances.sub(0, 1), 0);

  // Each list has room for the worst case, and costs only by what is in it.
  auto frontier = fw::make_array<visit>(ex, distances.size(), visit{0, 0});
  auto frontier_size = fw::make_array<fw::index_t>(ex, 1, 1);
  auto reached = fw::make_array<visit>(ex, targets.size());
  auto reached_size = fw::make_array<fw::index_t>(ex, 1);

  edges_of<typename Ex::space> const edges{first_edge.view(), targets.view(), frontier.view()};
  claims<typename Ex::space> const is_first{distances.view()};
  repeat(ex, frontier_size.view(), [&] {
    auto const degrees = fw::lazy::transform<int>(fw::counted(frontier, frontier_size), edges);
    fw::expand_async(ex, degrees, reached, reached_size, edges);
    fw::compact_async(ex, fw::counted(reached, reached_size), frontier, frontier_size, is_first);
  });

  auto const found = fw::download(ex, distances);
  std::cout << "vertices: " << found.size() << "\nedges: " << targets.size()
            << "\nunreached: " << std::ranges::count(found, unreached)
            << "\nfarthest: " << std::ranges::max(found) << '\n';
  examples::expect(std::ranges::equal(found, plain_search(graph)),
                   "the distances are those of a plain search");
}

int main(int argc, char** argv) {
  return examples::run(argc, argv, usage, [](examples::options& given) {
    auto const side = static_cast<int>(given.integer("--side", 2, 16'384).value_or(1000));
    auto const wanted = examples::take_processor(given);
    given.finish();
    examples::with_executor(wanted, [&](auto ex) { search(ex, streets(side)); });
  });
}
