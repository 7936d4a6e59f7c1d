// Turns the operation of a stage into a step of the chain kernel, and finds the kernel for a call.
#pragma once

#include <furrow/engine/chain/launcher.cuh>

namespace furrow::detail::tuning {
// The largest program. With more, a kernel's arguments would make its launch slower.
inline constexpr int max_chain_steps = 16;
inline constexpr int max_chain_argument_bytes = 3 << 10;
// The widest window of a step. One of over max_patch_taps is a step only under `every`.
inline constexpr int max_step_radius = 16;
// The instructions per tap of direct_stencil_kernel, and per pixel of a repeat's own kernel.
inline constexpr int direct_tap_cost = 12;
inline constexpr int repeat_cost = 40;
}  // namespace furrow::detail::tuning

namespace furrow::detail::inline FURROW_MODE {

template <class... Ts>
struct type_set {
  template <class T>
  static constexpr bool has = (std::is_same_v<T, Ts> || ...);
};

template <class Set, class... More>
struct set_union : std::type_identity<Set> {};
template <class... Ts, class... More>
struct set_union<type_set<Ts...>, type_set<>, More...> : set_union<type_set<Ts...>, More...> {};
template <class... Ts, class U, class... Us, class... More>
struct set_union<type_set<Ts...>, type_set<U, Us...>, More...>
    : set_union<
          std::conditional_t<type_set<Ts...>::template has<U>, type_set<Ts...>, type_set<Ts..., U>>,
          type_set<Us...>, More...> {};

// The bytes of a step's arguments in a program.
template <class Step>
constexpr int argument_bytes(std::size_t inputs) {
  return static_cast<int>(inputs) * size_of<step_input> + round_up(size_of<Step>, vector_bytes);
}

// Whether a step is small enough for a program, and each of its pixels for a vector.
template <class Step, std::size_t Inputs>
inline constexpr bool fits_chain =
    Inputs <= max_step_inputs && Step::shape.widest <= vector_bytes &&
    align_of<Step> <= vector_bytes &&
    argument_bytes<Step>(Inputs) <= tuning::max_chain_argument_bytes / 2;

// Makes a stage a step. `outside` has the constant of each input's border, if it has one.
template <class Step, class Node, class... Constants>
void set_step(stage_outline& outline, Node& node, Step const& step, Constants const&... outside) {
  constexpr step_shape shape = Step::shape;
  outline.is_step = true;
  outline.axes[0].patch = shape.rows;
  outline.axes[1].patch = shape.cols;
  outline.axes[0].patch_step = shape.row_step;
  outline.axes[1].patch_step = shape.col_step;
  outline.knows_parity |= shape.knows_parity;
  outline.may_be_direct = shape.may_be_direct;
  outline.cost = outline.cost_alone = shape.cost;
  outline.penalty = shape.penalty;

  node.step_type = &type_tag<Step>;
  node.arguments.resize(static_cast<std::size_t>(argument_bytes<Step>(outline.inputs.size())));
  [[maybe_unused]] auto* input = reinterpret_cast<step_input*>(node.arguments.data());
  (std::memcpy(input++, static_cast<void const*>(&outside), sizeof outside), ...);
  std::memcpy(node.arguments.data() + outline.inputs.size() * sizeof(step_input),
              static_cast<void const*>(&step), sizeof step);
}

// Sets what a window at these offsets reads. Returns false if tiles cannot take its steps.
template <class Op>
bool set_window(stage_outline& outline, Op const& op, rect offsets) {
  shape3 const steps = steps_of(op.reach);
  auto const axis = [](index_t corner, index_t step, axis_span reach, border mode) {
    return stage_axis{0, static_cast<int>(corner),           static_cast<int>(step),
                      1, static_cast<int>(radius_of(reach)), mode};
  };
  outline.axes[0] = axis(op.image.region.row, steps.rows, row_span(offsets), op.image.mode.rows);
  outline.axes[1] = axis(op.image.region.col, steps.cols, col_span(offsets), op.image.mode.cols);
  outline.first_layer = first_layer(op.image.region);
  return steps.layers == 1 && max(steps.rows, steps.cols) <= tuning::max_step_radius;
}

// How the chain kernel computes an operation whose results are Results, or for the last one go to a
// sink that stores those sizes. This is the form of one that it cannot compute.
template <class Op, class Result>
struct chain_form {
  using steps = type_set<>;
  // 1 if it gains from sharing a pass with another, and 2 if even alone it may beat its own kernel.
  static constexpr int gain = 0;

  // Adds the stage to the graph, with its step if it has one, and returns its index.
  template <class Graph>
  static int add(Graph& graph, auto const& /*op*/, stage_outline outline,
                 typename Graph::node node) {
    return graph.add(std::move(outline), std::move(node));
  }
};

template <class T, class Source, class Result>
  requires fits_chain<map_step<Result, Source>, Source::leaf_tuple::size>
struct chain_form<map_op<T, Source>, Result> {
  using steps = type_set<map_step<Result, Source>>;
  // Only the kernel of the step itself checks that narrow parameters hold its indices.
  using inlinable = std::conditional_t<has_narrow_indices<Source>, void, map_step<Result, Source>>;
  static constexpr int gain = 1;

  template <class Graph>
  static int add(Graph& graph, map_op<T, Source> const& op, stage_outline outline,
                 typename Graph::node node) {
    detail::set_step(outline, node, map_step<Result, Source>{op.from});
    return graph.add(std::move(outline), std::move(node));
  }
};

template <class T, int Rank>
  requires fits_chain<repeat_step<T>, 1>
struct chain_form<repeat_op<T, Rank>, T> {
  using steps = type_set<repeat_step<T>>;
  using inlinable = doubling_step<T>;
  static constexpr int gain = 2;

  template <class Graph>
  static int add(Graph& graph, repeat_op<T, Rank> const& op, stage_outline outline,
                 typename Graph::node node) {
    shape2 const factors = face(op.factors);
    if (layers_of(op.factors) == 1 && max(factors.rows, factors.cols) <= tuning::max_step_radius) {
      outline.axes[0] = {0, static_cast<int>(op.part.row), 1, static_cast<int>(factors.rows)};
      outline.axes[1] = {0, static_cast<int>(op.part.col), 1, static_cast<int>(factors.cols)};
      outline.first_layer = first_layer(op.part);
      detail::set_step(outline, node,
                       repeat_step<T>{small_divisor(outline.axes[0].factor),
                                      small_divisor(outline.axes[1].factor)});
      outline.cost_alone = tuning::repeat_cost;
      outline.is_repeat = true;
    }
    return graph.add(std::move(outline), std::move(node));
  }
};

// Patches are compiled for every pixel, or under `every` for every second.
template <class Reach>
inline constexpr int patch_step = is_stepped<Reach> ? 2 : 1;

template <class Reach>
concept small_window =
    reach_rank<Reach> == 2 && requires { typename Reach::in_a_layer; } &&
    max(Reach::row_radius, Reach::col_radius) <= tuning::max_step_radius &&
    (is_stepped<Reach> ||
     (2 * Reach::row_radius + 1) * (2 * Reach::col_radius + 1) <= tuning::max_patch_taps);

template <class Result, class Reach, class F, class... Ts>
using window_step_for =
    window_step<Result, typename Reach::in_a_layer, patch_step<Reach>, F, element_t<Ts>...>;

template <class T, int Rank, class... Ts, small_window Reach, class F, class Result>
  requires fits_chain<window_step_for<Result, Reach, F, Ts...>, sizeof...(Ts)>
struct chain_form<stencil_op<T, plain_source<Rank, Ts...>, Reach, F>, Result> {
  using step = window_step_for<Result, Reach, F, Ts...>;
  using steps = type_set<step>;
  using inlinable = std::conditional_t<is_stepped<Reach>, void, step>;
  static constexpr int gain = is_stepped<Reach> || sizeof...(Ts) > 1 ? 2 : 1;

  template <class Graph, class Op>
  static int add(Graph& graph, Op const& op, stage_outline outline, typename Graph::node node) {
    if (detail::set_window(outline, op, op.reach.bounds())) {
      [&]<std::size_t... K>(std::index_sequence<K...> /*members*/) {
        detail::set_step(outline, node, step{op.f},
                         detail::member_of<K, sizeof...(K)>(op.image.outside)...);
      }(std::index_sequence_for<Ts...>{});
      if (is_stepped<Reach>) outline.cost_alone += tuning::direct_tap_cost * step::taps;
      // Its own kernel reads a zip from one plane.
      if (sizeof...(Ts) > 1) outline.scratch_alone = 2 * (size_of<element_t<Ts>> + ...);
    }
    return graph.add(std::move(outline), std::move(node));
  }
};

// ---- Inlining

template <class Form>
concept may_inline = !std::is_void_v<typename Form::inlinable>;

// Whether the stages before a step may be inlined too, since they lie on its grid.
template <class Form>
concept inlines_through = may_inline<Form> && !is_doubling<typename Form::inlinable>;

template <class Op>
using form_of = chain_form<Op, typename Op::value_type>;

// The types of a leaf and of all stages before it that may be inlined, each after its inputs.
template <class Leaf>
struct inlinable_under : std::type_identity<type_set<>> {};

template <class Op, class... Inputs>
  requires may_inline<form_of<Op>>
struct inlinable_under<stage_leaf<Op, Inputs...>>
    : std::type_identity<type_set<stage_leaf<Op, Inputs...>>> {};

template <class Op, class... Inputs>
  requires inlines_through<form_of<Op>>
struct inlinable_under<stage_leaf<Op, Inputs...>>
    : set_union<type_set<>, typename inlinable_under<Inputs>::type...,
                type_set<stage_leaf<Op, Inputs...>>> {};

template <class Step, class Inputs, class Earlier>
struct inlining_of;

template <class Step, class... Inputs, class... Earlier>
struct inlining_of<Step, tuple<Inputs...>, type_set<Earlier...>> {
  template <class Leaf>
  static constexpr int slot = [] {
    int before = 0;
    return ((std::is_same_v<Leaf, Earlier> || (++before, false)) || ...) ? before : in_buffer;
  }();

  template <class Op, class... Own>
  static inlined_member<typename form_of<Op>::inlinable,
                        (inlines_through<form_of<Op>> ? slot<Own> : in_buffer)...>
  member_for(stage_leaf<Op, Own...> const&);

  using steps = inlined_steps<decltype(member_for(std::declval<Earlier>()))...,
                              inlined_member<Step, slot<Inputs>...>>;

  // Lists the stages under `inputs` in the order of Earlier. Returns false if two have one type.
  template <class Graph, class Leaves>
  static bool find(Graph const& graph, Leaves const& inputs, std::vector<int>& found) {
    found.resize(sizeof...(Earlier), -1);
    bool is_unique = true;
    detail::for_each_item(inputs, [&]<class Leaf>(Leaf const& leaf) {
      if constexpr (slot<Leaf> != in_buffer) {
        int const index = graph.find(leaf->serial);
        int const before = std::exchange(found[slot<Leaf>], index);
        is_unique &= before < 0 || before == index;
        if constexpr (inlines_through<form_of<decltype(leaf->op)>>) {
          is_unique &= before >= 0 || find(graph, leaf->inputs, found);
        }
      }
    });
    return is_unique;
  }
};

// How a step of that Form is inlined with all before it. `steps` is no_step if that does not pay.
template <class Form, class... Inputs>
struct inlining {
  using steps = no_step;
};

template <class Form, class... Inputs>
using inlining_for =
    inlining_of<typename Form::inlinable, tuple<Inputs...>,
                typename set_union<type_set<>, typename inlinable_under<Inputs>::type...>::type>;

template <inlines_through Form, class... Inputs>
  requires inlining_for<Form, Inputs...>::steps::pays
struct inlining<Form, Inputs...> : inlining_for<Form, Inputs...> {};

// Lets the planner inline the stages before this one, if the kernel has the code for that.
template <class Form, class Graph, class... Inputs>
void set_inlining([[maybe_unused]] Graph const& graph,
                  [[maybe_unused]] tuple<Inputs...> const& inputs,
                  [[maybe_unused]] stage_outline& outline,
                  [[maybe_unused]] typename Graph::node& node) {
  using steps = typename inlining<Form, Inputs...>::steps;
  if constexpr (is_inlined<steps>) {
    if (!graph.has_step(&type_tag<steps>) ||
        !inlining<Form, Inputs...>::find(graph, inputs, outline.inlined)) {
      return outline.inlined.clear();
    }
    node.inlined_type = &type_tag<steps>;
    outline.cost_inlined = steps::shape.cost;
    outline.rows_inlined = steps::shape.rows;
    outline.shuffles = steps::shape.shuffles;
    outline.penalty_inlined = steps::shape.penalty;
    outline.knows_parity = steps::shape.knows_parity;
  }
}

// ---- The kernel

// What the kernel must hold for a leaf and all that it reads. The numbers count a shared stage for
// each reader, and so are bounds.
template <class Leaf>
struct chain_needs {
  using steps = type_set<>;
  using inlined = type_set<>;         // the largest groups of steps that are inlined
  using inlined_before = type_set<>;  // the same, if this leaf is inlined into its reader
  static constexpr int gain = 0;
  static constexpr chain_capacity room{1, 0};
};

template <class Form, class... Inputs>
struct form_needs {
  using own_inlined = typename inlining<Form, Inputs...>::steps;
  using inlined_under =
      typename set_union<type_set<>, typename chain_needs<Inputs>::inlined_before...>::type;
  using inner_inlined = std::conditional_t<
      is_inlined<own_inlined>, inlined_under,
      typename set_union<type_set<>, typename chain_needs<Inputs>::inlined...>::type>;
  using inlined = typename set_union<
      inner_inlined,
      std::conditional_t<is_inlined<own_inlined>, type_set<own_inlined>, type_set<>>>::type;
  using inlined_before = std::conditional_t<inlines_through<Form>, inlined_under, inlined>;

  using inner_steps = typename set_union<type_set<>, typename chain_needs<Inputs>::steps...>::type;
  using steps = typename set_union<inner_steps, typename Form::steps>::type;
  static constexpr int gain = min(2, (Form::gain + ... + chain_needs<Inputs>::gain));
  static constexpr chain_capacity room = []<class... Steps>(type_set<Steps...> /*own*/) {
    constexpr int own_bytes = max(vector_bytes, argument_bytes<Steps>(sizeof...(Inputs))...);
    constexpr int own = sizeof...(Steps) > 1 ? 2 : 1;  // a filter may have two halves
    return chain_capacity{
        min(tuning::max_chain_steps, (own + ... + chain_needs<Inputs>::room.steps)),
        min(tuning::max_chain_argument_bytes,
            ((own * own_bytes) + ... + chain_needs<Inputs>::room.argument_bytes))};
  }(typename Form::steps{});
};

template <class Op, class... Inputs>
struct chain_needs<stage_leaf<Op, Inputs...>> : form_needs<form_of<Op>, Inputs...> {};

// Calls use(launcher) with the chain kernel for a last stage of that Form, which reads Inputs and
// writes `sink`. The launcher is null, and no kernel is compiled, if fusing cannot help.
template <int Rank, class Form, class... Inputs, class Call, class Sink, class Use>
void with_chain_kernel([[maybe_unused]] Call const& call, [[maybe_unused]] gpu const& ex,
                       [[maybe_unused]] Sink const& sink, Use use) {
  using needs = form_needs<Form, Inputs...>;
  if constexpr (needs::gain < 2) {
    use(nullptr);
  } else {
    [&]<class... Last, class... Steps>(type_set<Last...>, type_set<Steps...>) {
      if constexpr (sizeof...(Last) == 0) {
        discard_sink const none{};
        chain_kernel_launcher<Call, Rank, needs::room, discard_sink, no_step, no_step,
                              Steps...> const launcher(call, ex, none);
        use(&launcher);
      } else {
        chain_kernel_launcher<Call, Rank, needs::room, Sink, Last..., typename needs::own_inlined,
                              Steps...> const launcher(call, ex, sink);
        use(&launcher);
      }
    }(typename Form::steps{},
      typename set_union<typename needs::inner_steps, typename needs::inner_inlined>::type{});
  }
}

}  // namespace furrow::detail::inline FURROW_MODE
