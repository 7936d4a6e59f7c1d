// A chain of lazy stencils equals its steps one by one.
#include <furrow/bands.cuh>
#include <furrow/filter.cuh>

#include "compose/witness.hpp"
#include "support/cuda.hpp"

namespace compose_chains_suite {
namespace {

template <class Ex, class In, class Mid, class Out, int R1, int C1, int R2, int C2>
void check_two_stencils() {
  studio<Ex> s;
  s.for_each_shape([&](fw::shape2 shape) {
    fw::borders const first = s.borders();
    fw::borders const second = s.borders();
    fw::rect const inner = s.part_of(shape);
    fw::rect const outer = s.part_of(shape_of(inner));
    auto const in = s.template image<In>(shape);
    auto const out = s.template image<Out>(shape_of(outer));
    s.memory.publish();

    woven<Mid, R1, C1> const f;
    woven<Out, R2, C2> const g;
    auto const mid =
        fw::lazy::stencil<Mid, R1, C1>(fw::sampler(in.view, first, In{5}).region(inner), f);
    fw::stencil<R2, C2>(Ex{}, fw::sampler(mid, second, Mid{9}).region(outer), out.view, g);

    auto const between = stencil_of<Mid>(f, inner, continued{picture_of(in), first, 5});
    predict(out, stencil_of<Out>(g, outer, continued{between, second, 9}).pixels);
    REQUIRE_MIRRORED(s.memory);
  });
}

struct weighed_samples {
  template <class... Samples>
  __host__ __device__ u16 operator()(Samples... s) const {
    return stirred<u16>{}(s[0]..., s[1]...);
  }
};

struct counts_calls {
  fw::index2 origin;
  int* calls;
  index_t pitch;

  __host__ __device__ u16 operator()(fw::window<u16, 1> a, fw::window<float, 1> b) const {
    ++calls[(a.index().row - origin.row) * pitch + a.index().col - origin.col];
    return woven<u16, 1>{}(a, b);
  }
};

struct two_constants {
  u16 a;
  float b;
};

}  // namespace

TEST_ON_BOTH("two stencils of floats, each under its own borders and region") {
  check_two_stencils<Ex, float, float, float, 1, 1, 1, 1>();
}

TEST_ON_BOTH("two stencils of bytes") { check_two_stencils<Ex, u8, u8, u8, 1, 1, 1, 1>(); }

TEST_ON_BOTH("stencils of mixed radii and types") {
  check_two_stencils<Ex, u8, u16, double, 0, 3, 2, 0>();
  check_two_stencils<Ex, u32, u8, u16, 2, 2, 1, 2>();
}

TEST_ON_BOTH("a zip gives a window for each member, and the function is called once for a pixel") {
  studio<Ex> s;
  s.for_each_shape([&](fw::shape2 shape) {
    fw::borders const mode = s.borders();
    fw::rect const part = s.part_of(shape);
    auto const a = s.template image<u16>(shape);
    auto const b = s.template image<float>(shape);
    auto const out = s.template image<u16>(shape_of(part));
    auto const calls = s.memory.template rows<int>(shape_of(part));
    predict(calls, std::vector<int>(as_size(calls.view.size())));
    s.memory.publish();

    auto const src = fw::sampler(fw::zip(a.view, b.view), mode, two_constants{3, 4});
    fw::stencil<1>(Ex{}, src.region(part), out.view,
                   counts_calls{{part.row, part.col}, calls.view.data(), part.cols});

    predict(out, stencil_of<u16>(woven<u16, 1>{}, part, continued{picture_of(a), mode, 3},
                                 continued{picture_of(b), mode, 4})
                     .pixels);
    predict(calls, std::vector<int>(as_size(calls.view.size()), 1));
    REQUIRE_MIRRORED(s.memory);
  });
}

TEST_ON_BOTH("a lazy pattern over a zip, near and far") {
  studio<Ex> s;
  s.for_each_shape([&](fw::shape2 shape) {
    fw::borders const mode = s.borders();
    index_t const d = s.memory.draw(4) == 0 ? 300 : 3;
    auto const a = s.template image<u8>(shape);
    auto const b = s.template image<u32>(shape);
    auto const out = s.template image<u16>(shape);
    s.memory.publish();

    auto const taps = fw::lazy::stencil<u16>(fw::sampler(fw::zip(a.view, b.view), mode),
                                             {{-d, 1}, {2, d}}, weighed_samples{});
    fw::copy(Ex{}, taps, out.view);

    auto const f = [&](auto v, auto w) {
      return stirred<u16>{}(v(-d, 1), w(-d, 1), v(2, d), w(2, d));
    };
    predict(out, stencil_of<u16>(f, picture_of(a).whole(), continued{picture_of(a), mode, 0},
                                 continued{picture_of(b), mode, 0})
                     .pixels);
    REQUIRE_MIRRORED(s.memory);
  });
}

TEST_ON_BOTH("no function of a chain sees filler") {
  studio<Ex> s;
  s.for_each_shape([&](fw::shape2 shape) {
    auto const in = s.template image<u32>(shape);
    auto const out = s.template image<u32>(shape);
    auto const lies = s.memory.template items<int>(1);
    predict(in, stamps(shape, 0).pixels);
    lies[0] = 0;
    s.memory.publish();

    auto const step = [&](auto const& image) {
      fw::borders const mode = s.borders();
      return fw::lazy::stencil<u32, 1>(fw::sampler(image, mode, stamp_outside),
                                       witness{shape, mode, lies.view.data()});
    };
    auto const first = fw::lazy::transform<u32>(fw::zip(step(in.view), fw::lazy::indices(shape)),
                                                map_witness{lies.view.data()});
    fw::copy(Ex{}, step(first), out.view);

    predict(out, stamps(shape, 2).pixels);
    REQUIRE_MIRRORED(s.memory);
  });
}

TEST_ON_BOTH("a chain in bands gives what it does on the whole image, if the halo is its reach") {
  studio<fw::cpu> s;
  fw::shape2 const shape{150, 90};
  woven<float, 1, 1, false> const f;
  for (int round = 0; round < 12; ++round) {
    s.memory.clear();
    fw::borders first = s.borders();
    fw::borders second = s.borders();
    if (first.rows == fw::border::wrap || second.rows == fw::border::wrap) {
      first.rows = second.rows = fw::border::wrap;
    }
    auto const in = s.image<float>(shape);
    auto const out = s.image<float>(shape);
    s.memory.publish();
    auto const run = [&](index_t halo, fw::borders then) {
      fw::for_each_band(Ex{}, fw::sampler(in.view, first, 5), out.view,
                        {.halo = halo, .budget = on_gpu<Ex> ? 400'000 : 100'000},
                        [&](Ex const& ex, auto const& band) {
                          auto const mid = fw::lazy::stencil<float, 1>(band.src, f);
                          fw::stencil<1>(ex, fw::sampler(mid, then, 9), band.out, f);
                        });
    };
    CHECK_REFUSED("reaches 2 rows, but the band's halo is 1", run(1, second));
    CHECK_REFUSED(
        "wrap in every stencil of a chain or in none",
        run(2, {.rows = first.rows == fw::border::wrap ? fw::border::clamp : fw::border::wrap}));
    REQUIRE_MIRRORED(s.memory);

    run(2, second);
    auto const image = picture_of(in);
    auto const between = stencil_of<float>(f, image.whole(), continued{image, first, 5});
    predict(out, stencil_of<float>(f, image.whole(), continued{between, second, 9}).pixels);
    REQUIRE_MIRRORED(s.memory);
  }
}

TEST_ON_BOTH("filters and sample take a sampler of a lazy view") {
  studio<Ex> s;
  fw::shape2 const shape{9, 14};
  auto const in = s.template image<u16>(shape);
  auto const same = s.template image<u8>(shape);
  auto const right = s.template image<u8>(shape);
  s.memory.publish();

  auto const src = fw::sampler(fw::lazy::transform<u8>(in.view, stirred<u8>{}), fw::border::wrap);
  fw::median<0>(Ex{}, src, same.view);
  fw::sample(Ex{}, src, right.view, {{0, 1}});
  for (index_t i = 0; i < in.view.size(); ++i) {
    same[i] = stirred<u8>{}(in[i]);
    right[i] = stirred<u8>{}(in(i / shape.cols, (i + 1) % shape.cols));
  }
  REQUIRE_MIRRORED(s.memory);
}

TEST_ON_BOTH("an output may not overlap anything that a lazy stencil reads") {
  studio<Ex> s;
  auto const a = s.template image<float>({30, 40});
  s.memory.publish();
  woven<float, 1> const f;
  auto const mid = fw::lazy::stencil<float, 1>(fw::sampler(a.view, fw::border::clamp), f);
  CHECK_REFUSED("'to' overlaps 'from'", fw::copy(Ex{}, mid, a.view));
  CHECK_REFUSED("'out' overlaps 'src'",
                fw::stencil<1>(Ex{}, fw::sampler(mid, fw::border::clamp), a.view, f));
  REQUIRE_MIRRORED(s.memory);
}

#ifndef WITHOUT_KERNELS
TEST_CASE(
    "a chain that fits is one kernel without scratch, and one that does not replays too <gpu>") {
  studio<fw::gpu> s;
  woven<float, 2> const f;  // which reaches across the second image
  fw::borders const mode{.rows = fw::border::mirror, .cols = fw::border::wrap};
  for (fw::shape2 const shape : {fw::shape2{100, 300}, fw::shape2{300, 2}}) {
    auto const in = s.image<float>(shape);
    auto const out = s.image<float>(shape);
    s.memory.publish();
    owned_stream const stream;
    captured_graph const graph(stream.get(), [&] {
      auto const mid = fw::lazy::stencil<float, 2>(fw::sampler(in.view, mode), f);
      fw::stencil<2>(fw::gpu{stream.get()}, fw::sampler(mid, mode), out.view, f);
    });
    std::size_t nodes = 0;
    fw::check(cudaGraphGetNodes(graph.get(), nullptr, &nodes));
    CHECK(nodes == (shape.cols == 2 ? 2 + 2 : 1));  // scratch brings its guard
    REQUIRE_MIRRORED(s.memory);

    graph.replay();
    auto const image = picture_of(in);
    auto const between = stencil_of<float>(f, image.whole(), continued{image, mode, 0});
    predict(out, stencil_of<float>(f, image.whole(), continued{between, mode, 0}).pixels);
    REQUIRE_MIRRORED(s.memory);
  }
}
#endif

}  // namespace compose_chains_suite
