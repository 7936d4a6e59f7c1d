// Graphs and their executables, owned, and the ways to get captured work into one.
#pragma once

#include <cuda_runtime.h>

#include <furrow/core.hpp>
#include <memory>

#include "support/testing.hpp"

struct destroy_graph {
  void operator()(cudaGraph_t graph) const { cudaGraphDestroy(graph); }
  void operator()(cudaGraphExec_t executable) const { cudaGraphExecDestroy(executable); }
};

using owned_graph = std::unique_ptr<CUgraph_st, destroy_graph>;
using owned_executable = std::unique_ptr<CUgraphExec_st, destroy_graph>;

inline owned_graph empty_graph() {
  cudaGraph_t graph = nullptr;
  fw::check(cudaGraphCreate(&graph, 0));
  return owned_graph(graph);
}

inline owned_executable instantiate(owned_graph const& graph) {
  cudaGraphExec_t executable = nullptr;
  fw::check(cudaGraphInstantiate(&executable, graph.get(), 0));
  return owned_executable(executable);
}

template <class Queue>
void capture_into(cudaGraph_t graph, cudaStream_t stream, Queue queue) {
  fw::check(cudaStreamBeginCaptureToGraph(stream, graph, nullptr, nullptr, 0,
                                          cudaStreamCaptureModeThreadLocal));
  queue();
  fw::check(cudaStreamEndCapture(stream, &graph));
}

template <class Queue>
owned_graph captured(cudaStream_t stream, Queue queue) {
  owned_graph graph = empty_graph();
  capture_into(graph.get(), stream, queue);
  return graph;
}

template <class Count>
__global__ void count_down(cudaGraphConditionalHandle loop, Count* left) {
  cudaGraphSetConditional(loop, left != nullptr && --*left > 0 ? 1 : 0);
}

/// A graph that does the work in the body of a `while` node: *trips times, or once for null.
/// FURROW_WHILE_NODES=0 makes the latter a plain graph.
template <class Queue>
owned_graph captured_in_loop(cudaStream_t stream, int* trips, Queue queue) {
  if (trips == nullptr && setting_or("FURROW_WHILE_NODES", 1) == 0) return captured(stream, queue);
  owned_graph graph = empty_graph();
  cudaGraphNodeParams node{};
  node.type = cudaGraphNodeTypeConditional;
  node.conditional.type = cudaGraphCondTypeWhile;
  node.conditional.size = 1;
  fw::check(cudaGraphConditionalHandleCreate(&node.conditional.handle, graph.get(), 1,
                                             cudaGraphCondAssignDefault));
  cudaGraphNode_t added = nullptr;
#if CUDART_VERSION >= 13000
  fw::check(cudaGraphAddNode(&added, graph.get(), nullptr, nullptr, 0, &node));
#else
  fw::check(cudaGraphAddNode(&added, graph.get(), nullptr, 0, &node));
#endif
  capture_into(node.conditional.phGraph_out[0], stream, [&] {
    queue();
    count_down<<<1, 1, 0, stream>>>(node.conditional.handle, trips);
  });
  return graph;
}
