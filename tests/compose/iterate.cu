// iterate equals its steps one by one.
#include <furrow/bands.cuh>

#include "compose/witness.hpp"
#include "support/cuda.hpp"

namespace compose_iterate_suite {
namespace {

template <class T, class F>
picture<T> stepped(picture<T> image, fw::borders mode, index_t steps, F f, fw::rect part) {
  for (; steps > 0; --steps) image = stencil_of<T>(f, image.whole(), continued{image, mode, 5});
  return picture_of<T>(shape_of(part), [&](index_t row, index_t col) {
    return image(part.row + row, part.col + col);
  });
}

template <class Ex>
index_t draw_steps(studio<Ex>& s) {
  return s.memory.draw(on_gpu<Ex> && s.memory.draw(3) == 0 ? 36 : 6);
}

template <class Ex, class T, int RowR, int ColR>
void check_steps() {
  studio<Ex> s;
  s.for_each_shape([&](fw::shape2 shape) {
    fw::borders const mode = s.borders();
    index_t const steps = draw_steps(s);
    fw::rect const part = s.part_of(shape);
    auto const in = s.template image<T>(shape);
    bool const in_place = shape_of(part) == shape && s.memory.draw(2) == 0;
    auto const out = in_place ? in : s.template image<T>(shape_of(part));
    s.memory.publish();

    woven<T, RowR, ColR> const f;
    fw::iterate<RowR, ColR>(Ex{}, fw::sampler(in.view, mode, T{5}).region(part), out.view, steps,
                            fw::outside::stepped, f);
    predict(out, stepped(picture_of(in), mode, steps, f, part).pixels);
    INFO(steps, " steps, in place: ", in_place);
    REQUIRE_MIRRORED(s.memory);
  });
}

struct two_fields {
  struct result {
    u16 u;
    float v;
  };

  template <class U, class V>
  __host__ __device__ result operator()(U u, V v) const {
    return {woven<u16, 1>{}(u, v), woven<float, 1>{}(v, u)};
  }
};

// Adds what a view holds for the pixel, and has none for those outside `part`.
template <class Space>
struct forced {
  fw::view2d<u32 const, Space> force;
  fw::rect part;

  template <class Window>
  __host__ __device__ u32 operator()(Window w) const {
    return w(-1, 0) + w(0, 1) + force(w.index().row - part.row, w.index().col - part.col);
  }

  template <class Window>
  __host__ __device__ uint2 operator()(Window now, Window before) const {
    return {(*this)(now) + before(0, 0), now(0, 0)};
  }
};

}  // namespace

TEST_ON_BOTH("steps of floats, under every border, into a region or in place") {
  check_steps<Ex, float, 1, 1>();
}

TEST_ON_BOTH("steps of other types and radii") {
  check_steps<Ex, double, 1, 0>();
  check_steps<Ex, u8, 1, 2>();
}

TEST_ON_BOTH("steps of a zip, from lazy views or in place") {
  studio<Ex> s;
  s.for_each_shape([&](fw::shape2 shape) {
    fw::borders const mode = s.borders();
    index_t const steps = draw_steps(s);
    auto const u = s.template image<u16>(shape);
    auto const v = s.template image<float>(shape);
    s.memory.publish();

    auto us = picture_of(u);
    auto vs = picture_of(v);
    auto const fields = fw::zip(u.view, v.view);
    if (s.memory.draw(2) == 0) {
      fw::iterate<1>(Ex{}, fw::sampler(fields, mode), fields, steps, two_fields{});
    } else {
      auto const start = fw::zip(u.view, fw::lazy::tabulate<float>(shape, stirred<float>{}));
      fw::iterate<1>(Ex{}, fw::sampler(start, mode), fields, steps, two_fields{});
      vs = picture_of<float>(shape, stirred<float>{});
    }

    for (index_t step = 0; step < steps; ++step) {
      continued const old_u{us, mode, 0};
      continued const old_v{vs, mode, 0};
      auto const next = stencil_of<u16>(woven<u16, 1>{}, us.whole(), old_u, old_v);
      vs = stencil_of<float>(woven<float, 1>{}, us.whole(), old_v, old_u);
      us = next;
    }
    predict(u, us.pixels);
    predict(v, vs.pixels);
    INFO(steps, " steps");
    REQUIRE_MIRRORED(s.memory);
  });
}

TEST_ON_BOTH("a captured view is read only where a step is due") {
  Ex const ex;
  fw::shape2 const shape{301, 403};
  auto const ones = fw::make_array<u32>(ex, shape, 1);
  for (fw::rect const part : {fw::rect{0, 0, 301, 403}, fw::rect{70, 150, 200, 201}}) {
    auto const threes = fw::make_array<u32>(ex, shape_of(part), 3);
    auto now = fw::make_array<u32>(ex, shape_of(part));
    auto before = fw::make_array<u32>(ex, shape_of(part));
    forced<typename Ex::space> const f{threes.view(), part};
    index_t const steps = shape_of(part) == shape ? 11 : 1;

    u32 alone = 1;
    uint2 pair{1, 1};
    for (index_t step = 0; step < steps; ++step) {
      alone = 2 * alone + 3;
      pair = {2 * pair.x + 3 + pair.y, pair.x};
    }
    auto const count = static_cast<std::size_t>(now.size());
    fw::iterate<1>(ex, fw::sampler(ones, fw::border::clamp).region(part), now, steps,
                   fw::outside::stepped, f);
    CHECK(to_vector(ex, now) == std::vector(count, alone));
    fw::iterate<1>(ex, fw::sampler(fw::zip(ones, ones), fw::border::clamp).region(part),
                   fw::zip(now, before), steps, fw::outside::stepped, f);
    CHECK(to_vector(ex, now) == std::vector(count, pair.x));
    CHECK(to_vector(ex, before) == std::vector(count, pair.y));
  }
}

TEST_ON_BOTH("no step sees filler") {
  studio<Ex> s;
  s.for_each_shape([&](fw::shape2 shape) {
    fw::borders const mode = s.borders();
    auto const steps = static_cast<u32>(draw_steps(s));
    auto const image = s.template image<u32>(shape);
    auto const lies = s.memory.template items<int>(1);
    predict(image, stamps(shape, 0).pixels);
    lies[0] = 0;
    s.memory.publish();

    fw::iterate<1>(Ex{}, fw::sampler(image.view, mode, stamp_outside), image.view, steps,
                   witness{shape, mode, lies.view.data()});
    predict(image, stamps(shape, steps).pixels);
    REQUIRE_MIRRORED(s.memory);
  });
}

TEST_ON_BOTH("steps in bands need a halo of their whole reach") {
  studio<fw::cpu> s;
  woven<float, 1, 1, false> const f;
  for (fw::border const mode : all_borders) {
    auto const in = s.image<float>({150, 90});
    auto const out = s.image<float>({150, 90});
    s.memory.publish();
    auto const run = [&](index_t halo) {
      fw::for_each_band(
          Ex{}, fw::sampler(in.view, mode, 5), out.view,
          {.halo = halo, .budget = on_gpu<Ex> ? 400'000 : 100'000},
          [&](Ex const& ex, auto const& band) { fw::iterate<1>(ex, band.src, band.out, 4, f); });
    };
    CHECK_REFUSED("reaches 4 rows, but the band's halo is 3", run(3));
    run(4);
    predict(
        out,
        stepped(picture_of(in), {.rows = mode, .cols = mode}, 4, f, picture_of(in).whole()).pixels);
    REQUIRE_MIRRORED(s.memory);
  }
}

TEST_ON_BOTH("iterate refuses negative steps, a wrong shape and a partial overlap") {
  studio<Ex> s;
  auto const image = s.template image<float>({31, 40});
  s.memory.publish();
  auto const top = image.view.sub({0, 0, 30, 40});
  auto const src = fw::sampler(top, fw::border::clamp);
  woven<float, 1> const f;
  CHECK_REFUSED("'steps' is -1", fw::iterate<1>(Ex{}, src, top, -1, f));
  CHECK_REFUSED("but must be", fw::iterate<1>(Ex{}, src, image.view, 2, f));
  CHECK_REFUSED("overlaps", fw::iterate<1>(Ex{}, src, image.view.sub({1, 0, 30, 40}), 2, f));
  auto const inner = src.region({1, 1, 28, 38});
  CHECK_REFUSED("overlaps",
                fw::iterate<1>(Ex{}, inner, top.sub({0, 1, 28, 38}), 2, fw::outside::held, f));
  REQUIRE_MIRRORED(s.memory);
}

#ifndef WITHOUT_KERNELS
TEST_CASE("a graph of iterate has fewer kernels than steps, and goes on from where it was <gpu>") {
  studio<fw::gpu> s;
  auto const image = s.image<float>({700, 800});
  s.memory.publish();
  woven<float, 1> const f;
  owned_stream const stream;
  captured_graph const graph(stream.get(), [&] {
    fw::iterate<1>(fw::gpu{stream.get()}, fw::sampler(image.view, fw::border::constant, 5),
                   image.view, 9, f);
  });
  std::size_t nodes = 0;
  fw::check(cudaGraphGetNodes(graph.get(), nullptr, &nodes));
  CHECK(nodes == 2 + 2);  // the passes, and the guard of their scratch

  graph.replay();
  graph.replay();
  auto const start = picture_of(image);
  predict(image, stepped(start, {.rows = fw::border::constant, .cols = fw::border::constant}, 18, f,
                         start.whole())
                     .pixels);
  REQUIRE_MIRRORED(s.memory);
}
#endif

}  // namespace compose_iterate_suite
