// Evaluates a stencil or a source that has stages. They are gathered in a stage_graph, each once.
// On the GPU, those that gain from it share a pass of the chain kernel. Any other, and each one on
// the CPU, runs alone, as the eager call would, and leaves its result in scratch memory.
#pragma once

#include <furrow/engine/chain/graph.hpp>
#include <furrow/engine/stencil/engine.hpp>

#ifdef __CUDACC__
#include <furrow/engine/chain/lowering.cuh>
#include <furrow/engine/chain/projecting_sink.cuh>
#endif

namespace furrow::detail::inline FURROW_MODE {

// ---- Each operation alone, once its input is in memory

template <class Ex, class T, class Source, class Sink>
void run_alone(public_call const& call, Ex const& ex, map_op<T, Source> const& op,
               Sink const& sink) {
  detail::require_callable_on<Ex, decltype(op.from.project)>();
  detail::walk_map(as_stage(call), ex, op.from, sink);
}

template <class T, int Rank>
struct repeated_pixel {
  leaf_t<memory_name<Rank, T const>> from;
  index3 corner;
  long_divisor layers;
  long_divisor rows;
  long_divisor cols;

  FURROW_HOST_DEVICE T operator()(index_t row, index_t col) const { return (*this)(0, row, col); }
  FURROW_HOST_DEVICE T operator()(index_t layer, index_t row, index_t col) const {
    return detail::in_layer<Rank>(from, layers.quotient(corner.layer + layer))(
        rows.quotient(corner.row + row), cols.quotient(corner.col + col));
  }
};

template <class Ex, class T, int Rank, class Sink>
void run_alone(public_call const& call, Ex const& ex, repeat_op<T, Rank> const& op,
               Sink const& sink) {
  repeated_pixel<T, Rank> const pixel{detail::item<0>(op.from.leaves), in_space(corner_of(op.part)),
                                      long_divisor(layers_of(op.factors)),
                                      long_divisor(op.factors.rows), long_divisor(op.factors.cols)};
  auto const positions = detail::index_source<Rank>(extent_of(op.shape()));
  detail::walk_map(as_stage(call), ex, detail::projected<Ex>(call.name, positions, pixel), sink);
}

// Whether F is a whole filter, and not a function of one window; see engine/filter/filter.hpp.
template <class F>
concept is_filter = std::derived_from<typename F::filter_call, public_call>;

template <class Ex, class T, class Source, class Reach, class F, class Sink>
void run_alone(public_call const& call, Ex const& ex, stencil_op<T, Source, Reach, F> const& op,
               Sink const& sink) {
  if constexpr (is_filter<F>) {
    run_filter_alone(call, ex, op, sink);
  } else {
    detail::require_callable_on<Ex, F>();
    detail::run_unchained(as_stage<Reach>(call), ex, op.image, op.reach, op.f, sink);
  }
}

// ---- Between the types of the stages and the graph

template <class T, class Shape>
auto leaf_in(stage_memory const& memory, [[maybe_unused]] Shape shape) {
  if constexpr (shape_rank<Shape> == 3) {
    return stack<T>{static_cast<T*>(memory.data), memory.pitch, memory.layer_pitch,
                    long_divisor(shape.rows)};
  } else {
    return plane<T>{static_cast<T*>(memory.data), memory.pitch};
  }
}

template <class Leaf>
stage_memory memory_of(Leaf const& leaf) {
  stage_memory made{const_cast<typename Leaf::value_type*>(leaf.data), leaf.pitch};
  if constexpr (is_layered<Leaf>) made.layer_pitch = leaf.layer_pitch;
  return made;
}

// Points each leaf of a source that is in memory at the results of its stage in `inputs`.
template <class Source, class Ex>
void read_from(Source& from, stage_graph<Ex> const& graph, int const* inputs) {
  auto const point = [&]<class Leaf>(Leaf& leaf, [[maybe_unused]] int input) {
    if constexpr (!index_leaf<Leaf>) {
      leaf =
          detail::leaf_in<typename Leaf::value_type const>(graph[input].memory, from.given_shape());
    }
  };
  [&]<std::size_t... I>(std::index_sequence<I...> /*leaves*/) {
    (point(detail::item<I>(from.leaves), inputs[I]), ...);
  }(typename Source::leaf_tuple::indices{});
}

template <class Ex, class Op>
void run_node(stage_graph<Ex> const& graph, typename stage_graph<Ex>::node const& self,
              int const* inputs) {
  Op op = *static_cast<Op const*>(self.op);
  detail::read_from(op.input(), graph, inputs);
  auto const results = detail::leaf_in<typename Op::value_type>(self.memory, op.shape());
  detail::run_alone(graph.call, graph.ex, op, detail::sink_into(detail::tuple_of(results)));
}

// Adds an operation that reads the stages in outline.inputs. Result is as for chain_form.
template <class Result, class Ex, class Op>
int add_op(stage_graph<Ex>& graph, Op const& op, stage_outline outline,
           typename stage_graph<Ex>::node node) {
  outline.pixel_bytes = result_bytes<Result>;
  node.shape = as_layers(op.shape());
  node.op = &op;
  if constexpr (!std::is_void_v<typename Op::value_type>) node.run_alone = run_node<Ex, Op>;
#ifdef __CUDACC__
  if constexpr (std::is_same_v<Ex, gpu>) {
    if (graph.fuses()) {
      return chain_form<Op, Result>::add(graph, op, std::move(outline), std::move(node));
    }
  }
#endif
  return graph.add(std::move(outline), std::move(node));
}

template <class Ex, class Leaf>
int add_leaf(stage_graph<Ex>& graph, Leaf const& leaf, shape3 shape);

// The same after adding the leaves that it reads.
template <class Result, class Ex, class Op, class Inputs>
int add_stage(stage_graph<Ex>& graph, Op const& op, Inputs const& inputs, std::uint64_t serial) {
  stage_outline outline;
  detail::for_each_item(inputs, [&](auto const& leaf) {
    outline.inputs.push_back(detail::add_leaf(graph, leaf, as_layers(op.input().given_shape())));
  });
  typename stage_graph<Ex>::node node;
  node.serial = serial;
#ifdef __CUDACC__
  if constexpr (std::is_same_v<Ex, gpu>) {
    if (graph.fuses()) detail::set_inlining<chain_form<Op, Result>>(graph, inputs, outline, node);
  }
#endif
  return detail::add_op<Result>(graph, op, std::move(outline), std::move(node));
}

template <class Ex, class Leaf>
int add_leaf([[maybe_unused]] stage_graph<Ex>& graph, [[maybe_unused]] Leaf const& leaf,
             [[maybe_unused]] shape3 shape) {
  if constexpr (index_leaf<Leaf>) {
    return stage_outline::no_input;
  } else if constexpr (is_stage<Leaf>) {
    if (int const known = graph.find(leaf->serial); known >= 0) return known;
    return detail::add_stage<typename Leaf::value_type>(graph, leaf->op, leaf->inputs,
                                                        leaf->serial);
  } else {
    return graph.add(detail::memory_of(leaf), shape, Leaf::bytes);
  }
}

// The call after which a chain kernel is named. One that only stores a filter has that filter's
// name.
template <class Last, class... Inputs>
struct chain_call : std::type_identity<stencil_call> {};
template <class Out, class Source, class Reach, is_filter F, class... Inputs>
struct chain_call<void, stage_leaf<stencil_op<Out, Source, Reach, F>, Inputs...>>
    : std::type_identity<typename F::filter_call> {};

// Calls use(graph) with an empty graph, for the stages up to a last one that reads Inputs.
template <class Last, class Result, class Ex, class... Inputs, class Sink, class Use>
void with_graph(public_call const& call, Ex const& ex, tuple<Inputs...> const& /*inputs*/,
                [[maybe_unused]] Sink const& sink, Use use) {
  auto const use_launcher = [&](chain_launcher const* launcher) {
    stage_graph<Ex> graph(call, ex, launcher);
    use(graph);
  };
#ifdef __CUDACC__
  if constexpr (std::is_same_v<Ex, gpu>) {
    detail::with_chain_kernel<((is_layered<Inputs> || ...) ? 3 : 2), chain_form<Last, Result>,
                              Inputs...>(typename chain_call<Last, Inputs...>::type{call}, ex, sink,
                                         use_launcher);
  } else
#endif
  {
    use_launcher(nullptr);
  }
}

// Whether a leaf is a filter whose own kernels can write any sink.
template <class Leaf>
inline constexpr bool takes_any_sink = false;
template <class Out, class T, is_filter F, class Input>
inline constexpr bool
    takes_any_sink<stage_leaf<stencil_op<Out, plain_source<2, T>, rect_reach, F>, Input>> =
        is_number<Out> && is_number<element_t<T>>;

// The last leaf of a projection whose kernels can do that projection too, or -1.
template <class Ex, class Op, class Inputs>
inline constexpr int absorbing_leaf = -1;
template <class Source, class... Inputs>
  requires(!has_narrow_indices<Source>)
inline constexpr int absorbing_leaf<gpu, map_op<void, Source>, tuple<Inputs...>> = [] {
  int found = -1;
  int next = 0;
  ((found = takes_any_sink<Inputs> ? next : found, ++next), ...);
  return found;
}();

// Computes the last operation into `sink`: in the chain kernel, in the kernel of a filter that it
// reads, or by alone(the operation) once its inputs are in memory.
template <class Ex, class Op, class Inputs, class Sink, class Alone>
void run_last(public_call const& call, Ex const& ex, Op op, Inputs const& inputs, Sink const& sink,
              Alone alone) {
  using stored_bytes = typename Sink::stored_bytes;
  constexpr int absorbing = absorbing_leaf<Ex, Op, Inputs>;
  detail::with_graph<Op, stored_bytes>(call, ex, inputs, sink, [&](stage_graph<Ex>& graph) {
    int const last = detail::add_stage<stored_bytes>(graph, op, inputs, 0);
    // A filter does nothing for an empty image, where a sink may still have a result to write.
    [[maybe_unused]] bool const is_absorbed =
        absorbing >= 0 && count_of(op.shape()) != 0 && graph.try_absorb(last, absorbing);
    if (graph.try_sink(last)) return;
    detail::read_from(op.input(), graph, graph.inputs_of(last));
#ifdef __CUDACC__
    if constexpr (absorbing >= 0) {
      if (is_absorbed) {
        auto filter = detail::item<absorbing>(inputs)->op;
        detail::read_from(filter.input(), graph, graph.inputs_of(graph.inputs_of(last)[absorbing]));
        return detail::run_alone(
            call, ex, filter, projecting_sink<absorbing, decltype(op.from), Sink>{op.from, sink});
      }
    }
#endif
    alone(op);
  });
}

template <class Ex, class Source, class Reach, class F, class Inputs, class Sink>
void run_last_stencil(public_call const& call, Ex const& ex,
                      stencil_op<void, Source, Reach, F> const& op, Inputs const& inputs,
                      Sink const& sink) {
  auto const alone = [&](auto const& in_memory) { detail::run_alone(call, ex, in_memory, sink); };
  if constexpr (is_one_plane<Source> && std::is_same_v<Inputs, typename Source::leaf_tuple> &&
                !is_stepped<Reach>) {
    alone(op);
  } else {
    detail::run_last(call, ex, op, inputs, sink, alone);
  }
}

// Writes f(reach(pixel)) to `sink` for each pixel of the image's region.
template <class Ex, class Source, class Reach, class F, class Sink>
void apply_stencil(public_call const& call, Ex const& ex, bordered<Source> const& image,
                   Reach const& reach, F const& f, Sink const& sink) {
  detail::require_valid_rows(call.name, image.limit, image.region, reach.bounds());
  auto const inputs = detail::members_as_leaves(image.pixels);
  detail::run_last_stencil(call, ex, detail::stencil_op_of<void>(image, inputs, reach, f), inputs,
                           sink);
}

// Evaluates a source with stages among its leaves. Declared in engine/map.hpp.
template <class Source>
struct stage_engine {
  // The same source, with each stage computed into a plane of scratch memory.
  template <class Ex>
  static auto store(public_call const& call, Ex const& ex, Source const& from,
                    scratch_arena<Ex>& scratch) {
    auto stored = detail::with_planes(from);
    detail::with_graph<void, void>(
        call, ex, from.leaves, discard_sink{}, [&](stage_graph<Ex>& graph) {
          std::vector<int> inputs;
          detail::for_each_item(from.leaves, [&](auto const& leaf) {
            inputs.push_back(detail::add_leaf(graph, leaf, as_layers(from.given_shape())));
            graph.keep(inputs.back());
          });
          for (int const input : inputs) graph.store(input);
          detail::read_from(stored, graph, inputs.data());
          graph.move_scratch_to(scratch);
        });
    return stored;
  }

  // Writes `from` to `sink`. Where its projection runs alone, that is by walk(a source).
  template <class Ex, class Sink, class Walk>
  static void run(public_call const& call, Ex const& ex, Source const& from, Sink const& sink,
                  [[maybe_unused]] Walk walk) {
    if constexpr (Source::leaf_tuple::size == 1) {
      run_after(call, ex, detail::item<0>(from.leaves), from, sink, walk);
    } else {
      run_projection(call, ex, from, sink, walk);
    }
  }

 private:
  using projection = decltype(Source::project);

  template <class Ex, class Sink, class Walk>
  static void run_projection(public_call const& call, Ex const& ex, Source const& from,
                             Sink const& sink, Walk walk) {
    using planes = decltype(detail::with_planes(from));
    detail::run_last(call, ex, map_op<void, planes>{detail::with_planes(from)}, from.leaves, sink,
                     [&](auto const& op) { walk(op.from); });
  }

  // The projection is the only reader of a single stage, and so can be part of its function.
  template <class Ex, class Op, class... Inputs, class Sink, class Walk>
  static void run_after(public_call const& call, Ex const& ex,
                        stage_leaf<Op, Inputs...> const& only, Source const& from, Sink const& sink,
                        [[maybe_unused]] Walk walk) {
    using value = typename Op::value_type;
    Op const& op = only->op;
    if constexpr (is_map_op<Op>) {
      followed_by<value, decltype(op.from.project), projection> const both{op.from.project,
                                                                           from.project};
      detail::require_callable_on<Ex, std::remove_const_t<decltype(both)>>();
      detail::evaluate_into(call, ex, detail::make_source<2>(from.over, only->inputs, both), sink,
                            walk);
    } else if constexpr (requires { requires !is_filter<decltype(Op::f)>; }) {
      using both = followed_by<value, decltype(op.f), projection>;
      stencil_op<void, typename Op::source_type, decltype(op.reach), both> const last{
          {op.image, op.reach, {op.f, from.project}}};
      detail::run_last_stencil(call, ex, last, only->inputs, sink);
    } else if constexpr (std::is_same_v<projection, computed<void, held_function<Ex, identity>,
                                                             leaf_member<value>>> &&
                         std::is_same_v<Sink, plane_sink<memory_name<stage_rank<Op>, value>>>) {
      // A copy, whose target takes the place of scratch memory.
      detail::with_graph<void, void>(call, ex, from.leaves, sink, [&](stage_graph<Ex>& graph) {
        graph.store(detail::add_leaf(graph, only, {}),
                    detail::memory_of(detail::item<0>(sink.planes)));
      });
    } else {
      run_projection(call, ex, from, sink, walk);
    }
  }
};

}  // namespace furrow::detail::inline FURROW_MODE
