// Pipelines whose stages have several readers equal their stages one by one.
#include <atomic>
#include <furrow/compact.cuh>
#include <furrow/reduce.cuh>
#include <numeric>

#include "compose/witness.hpp"
#include "support/cuda.hpp"

namespace compose_graphs_suite {
namespace {

// Functions of one type that differ in their value.
template <int R>
struct salted {
  u32 salt;

  template <class Window>
  FURROW_HOST_DEVICE u32 operator()(Window w) const {
    return woven<u32, R>{}(w) + salt;
  }
};

template <int Which>
struct distinct : salted<1> {};

// A lazy view, and the picture that it stands for.
template <class View, class T>
struct both {
  View view;
  picture<T> pixels;
};

template <class Ex>
struct builder {
  studio<Ex>& s;

  template <class T>
  auto image(fw::shape2 shape) {
    auto const in = s.template image<T>(shape);
    return both<decltype(in.view), T>{in.view, picture_of(in)};
  }

  template <class Out, int R, class View, class T, class F>
  auto stencil(both<View, T> const& in, F f) {
    fw::borders const mode = s.borders();
    auto const view = fw::lazy::stencil<Out, R>(fw::sampler(in.view, mode, 3), f);
    return both<decltype(view), Out>{
        view, stencil_of<Out>(f, in.pixels.whole(), continued{in.pixels, mode, 3})};
  }

  template <class Out, class First, class... Rest>
  auto map(First const& first, Rest const&... rest) {
    auto const view = fw::lazy::transform<Out>(fw::zip(first.view, rest.view...), stirred<Out>{});
    return both<decltype(view), Out>{
        view, picture_of<Out>(first.pixels.shape, [&](index_t r, index_t c) {
          return stirred<Out>{}(first.pixels(r, c), rest.pixels(r, c)...);
        })};
  }

  template <class View, class T>
  void check(both<View, T> const& last) {
    auto const out = s.template image<T>(last.pixels.shape);
    s.memory.publish();
    fw::copy(Ex{}, last.view, out.view);
    predict(out, last.pixels.pixels);
    REQUIRE_MIRRORED(s.memory);
  }
};

// The graph of Harris's response. The gradients are FirstF and SecondF.
template <class Ex, class FirstF, class SecondF>
auto harris_like(builder<Ex>& b, fw::shape2 shape) {
  auto const image = b.template image<u32>(shape);
  auto const x = b.template stencil<u32, 1>(image, FirstF{{1}});
  auto const y = b.template stencil<u32, 1>(image, SecondF{{2}});
  auto const summed = [&](auto const& products) {
    return b.template stencil<u32, 1>(products, salted<1>{3});
  };
  return b.template map<u32>(summed(b.template map<u32>(x)), summed(b.template map<u32>(y)),
                             summed(b.template map<u32>(x, y)));
}

template <int Diamonds, class Ex, class Top>
auto ladder(builder<Ex>& b, Top const& top) {
  auto bottom = b.template map<u32>(b.template stencil<u32, 1>(top, salted<1>{1}),
                                    b.template stencil<u32, 1>(top, salted<1>{2}));
  if constexpr (Diamonds == 1) {
    return bottom;
  } else {
    return ladder<Diamonds - 1>(b, bottom);
  }
}

// Counts its calls, which only the CPU makes exactly once for each pixel.
struct counted_calls {
  int* calls;

  template <class Arg>
  FURROW_HOST_DEVICE u32 operator()(Arg /*pixel*/) const {
#ifdef __CUDA_ARCH__
    atomicAdd(calls, 1);
#else
    std::atomic_ref(*calls).fetch_add(1);
#endif
    return 1;
  }
};

struct add_u64 {
  FURROW_HOST_DEVICE u64 operator()(u64 a, u64 b) const { return a + b; }
};

}  // namespace

TEST_ON_BOTH("a graph whose stages are inlined, each under its own borders") {
  studio<Ex> s;
  builder<Ex> b{s};
  s.for_each_shape(
      [&](fw::shape2 shape) { b.check(harris_like<Ex, distinct<0>, distinct<1>>(b, shape)); });
}

TEST_ON_BOTH("a map is inlined into a stencil, whatever the sizes of their pixels") {
  studio<Ex> s;
  builder<Ex> b{s};
  auto const check = [&]<class In, class Middle, class Out>(In, Middle, Out) {
    s.for_each_shape([&](fw::shape2 shape) {
      auto const mapped = b.template map<Middle>(b.template image<In>(shape));
      b.check(b.template stencil<Out, 1>(mapped, woven<Out, 1>{}));
    });
  };
  check(u8{}, float{}, u8{});
  check(u32{}, u8{}, u16{});
  check(u16{}, u64{}, u32{});
}

TEST_ON_BOTH("stages of one type stay apart if their values or their images differ") {
  studio<Ex> s;
  builder<Ex> b{s};
  s.for_each_shape([&](fw::shape2 shape) {
    b.check(harris_like<Ex, distinct<0>, distinct<0>>(b, shape));
    s.memory.clear();
    auto const of = [&](auto const& image) {
      return b.template stencil<u32, 1>(image, salted<1>{1});
    };
    b.check(
        b.template map<u32>(of(b.template image<u32>(shape)), of(b.template image<u32>(shape))));
  });
}

TEST_ON_BOTH("a stencil of two maps of one type, which cannot be inlined") {
  studio<Ex> s;
  builder<Ex> b{s};
  s.for_each_shape([&](fw::shape2 shape) {
    fw::borders const mode = s.borders();
    auto const first = b.template map<u32>(b.template image<u32>(shape));
    auto const second = b.template map<u32>(b.template image<u32>(shape));
    woven<u32, 1> const f;
    auto const view =
        fw::lazy::stencil<u32, 1>(fw::sampler(fw::zip(first.view, second.view), mode), f);
    b.check(both<decltype(view), u32>{
        view, stencil_of<u32>(f, first.pixels.whole(), continued{first.pixels, mode, 0},
                              continued{second.pixels, mode, 0})});
  });
}

TEST_ON_BOTH("a shared stage feeds a stencil, a reduction and a compaction") {
  studio<Ex> s;
  builder<Ex> b{s};
  s.for_each_shape([&](fw::shape2 shape) {
    auto const response = harris_like<Ex, distinct<0>, distinct<1>>(b, shape);
    auto const peaks = b.template stencil<u8, 2>(response, woven<u8, 2>{});
    auto const last = b.template map<u16>(peaks, response);
    s.memory.publish();
    CHECK(fw::reduce(Ex{}, last.view, u64{0}, add_u64{}) ==
          std::accumulate(last.pixels.pixels.begin(), last.pixels.pixels.end(), u64{0}));

    auto const [flags, scores] =
        fw::compact(Ex{}, fw::zip(peaks.view, response.view), low_bits_set{3});
    std::vector<u32> expected;
    for (int const i : places_of<int>(peaks.pixels, low_bits_set{3})) {
      expected.push_back(response.pixels.pixels[as_size(i)]);
    }
    auto const kept = fw::download(Ex{}, scores);
    CHECK(std::ranges::equal(kept.view(), expected));
  });
}

TEST_ON_BOTH("a ladder of twelve diamonds, which as a tree would have 4096 leaves") {
  studio<Ex> s;
  builder<Ex> b{s};
  for (fw::shape2 const shape : {fw::shape2{5, 7}, {61, 83}, {90, 500}}) {
    s.memory.clear();
    auto const last = ladder<12>(b, b.template image<u32>(shape));
    static_assert(sizeof last.view < 128);
    b.check(last);
  }
}

TEST_ON_BOTH("a stencil or a map that three stages read is computed once") {
  studio<Ex> s;
  fw::shape2 const shape{300, 700};
  auto const in = s.template image<u32>(shape);
  auto const out = s.template image<u32>(shape);
  s.memory.publish();
  auto const calls_for = [&](auto shared_stage) {
    auto calls = fw::make_array<int>(Ex{}, 1, 0);
    auto const src = fw::sampler(shared_stage(counted_calls{calls.data()}), fw::border::mirror);
    auto const reader = [&](u32 salt) { return fw::lazy::stencil<u32, 2>(src, salted<2>{salt}); };
    fw::transform(Ex{}, fw::zip(reader(1), reader(2), reader(3)), out.view, stirred<u32>{});
    return fw::download(Ex{}, calls)[0];
  };
  // Tiles overlap, but by less than a second reader would add.
  index_t const most = on_gpu<Ex> ? 2 * out.view.size() - 1 : out.view.size();
  for (int const calls :
       {calls_for([&](auto f) {
          return fw::lazy::stencil<u32, 1>(fw::sampler(in.view, fw::border::clamp), f);
        }),
        calls_for([&](auto f) { return fw::lazy::transform<u32>(in.view, f); })}) {
    CHECK(calls >= out.view.size());
    CHECK(calls <= most);
  }
}

TEST_ON_BOTH("no function sees filler where two readers give a stage different borders") {
  studio<Ex> s;
  s.for_each_shape([&](fw::shape2 shape) {
    auto const in = s.template image<u32>(shape);
    auto const left = s.template image<u32>(shape);
    auto const right = s.template image<u32>(shape);
    auto const lies = s.memory.template items<int>(1);
    predict(in, stamps(shape, 0).pixels);
    lies[0] = 0;
    s.memory.publish();

    auto const step = [&](auto const& image) {
      fw::borders const mode = s.borders();
      return fw::lazy::stencil<u32, 1>(fw::sampler(image, mode, stamp_outside),
                                       witness{shape, mode, lies.view.data()});
    };
    auto const shared = step(in.view);
    fw::copy(Ex{}, fw::zip(step(shared), step(shared)), fw::zip(left.view, right.view));

    predict(left, stamps(shape, 2).pixels);
    predict(right, stamps(shape, 2).pixels);
    REQUIRE_MIRRORED(s.memory);
  });
}

TEST_ON_BOTH(
    "what only a map of a stage reads may be the output, and what a window reads may not") {
  studio<Ex> s;
  builder<Ex> b{s};
  s.for_each_shape([&](fw::shape2 shape) {
    auto const own = s.template image<u32>(shape);
    both<decltype(own.view), u32> const target{own.view, picture_of(own)};
    auto const other = b.template image<u32>(shape);
    auto const inner = b.template map<u32>(target, b.template stencil<u32, 1>(other, salted<1>{1}));
    auto const last = b.template map<u32>(inner, other);
    auto const around = b.template stencil<u32, 1>(last, salted<1>{2});
    s.memory.publish();
    if (own.view.size() != 0) CHECK_REFUSED("overlaps", fw::copy(Ex{}, around.view, own.view));
    fw::copy(Ex{}, last.view, own.view);
    predict(own, last.pixels.pixels);
    REQUIRE_MIRRORED(s.memory);
  });
}

TEST_ON_BOTH("a lazy view keeps its stages after the views that it was made from are gone") {
  studio<Ex> s;
  builder<Ex> b{s};
  b.check([&] { return ladder<2>(b, b.template image<u32>({40, 50})); }());
}

}  // namespace compose_graphs_suite
