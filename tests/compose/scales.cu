// every, lazy::repeat and the sub() of a lazy view, alone and in chains.
#include <furrow/bands.cuh>
#include <furrow/launch.cuh>

#include "compose/picture.hpp"
#include "volume/solid.hpp"

namespace compose_scales_suite {
namespace {

// Mostly the steps that patches are compiled for.
template <class Ex>
fw::shape2 draw_steps(studio<Ex>& s) {
  if (s.memory.draw(2) == 0) return {2, 2};
  return {1 + s.memory.draw(4), 1 + s.memory.draw(s.memory.draw(8) == 0 ? 40 : 4)};
}

template <class T>
picture<T> every(picture<T> const& all, fw::shape2 steps) {
  return picture_of<T>({(all.shape.rows + steps.rows - 1) / steps.rows,
                        (all.shape.cols + steps.cols - 1) / steps.cols},
                       [&](index_t r, index_t c) { return all(r * steps.rows, c * steps.cols); });
}

template <class T>
picture<T> repeated(picture<T> const& in, fw::shape2 factors) {
  return picture_of<T>(
      {in.shape.rows * factors.rows, in.shape.cols * factors.cols},
      [&](index_t r, index_t c) { return in(r / factors.rows, c / factors.cols); });
}

template <class T>
picture<T> part_of(picture<T> const& all, fw::rect part) {
  return picture_of<T>(shape_of(part),
                       [&](index_t r, index_t c) { return all(part.row + r, part.col + c); });
}

struct both_sides {
  __host__ __device__ static u16 of(u16 left, u16 right) {
    return static_cast<u16>(3 * left + right);
  }
  __host__ __device__ u16 operator()(fw::window<u16, 0, 1> w) const {
    return of(w(0, -1), w(0, 1));
  }
};

// Runs write(out) into a new image, which must then be `expected`.
template <class Ex, class T, class Write>
void check_written(studio<Ex>& s, picture<T> const& expected, Write write) {
  auto const out = s.template image<T>(expected.shape);
  s.memory.publish();
  write(out.view);
  predict(out, expected.pixels);
  REQUIRE_MIRRORED(s.memory);
}

template <class Ex, class T, class View>
void check_view(studio<Ex>& s, picture<T> const& expected, View const& view) {
  REQUIRE(view.shape() == expected.shape);
  check_written(s, expected, [&](auto out) { fw::copy(Ex{}, view, out); });
}

template <class Ex, class T, class Out, int RowR, int ColR>
void check_every() {
  studio<Ex> s;
  s.for_each_shape([&](fw::shape2 shape) {
    fw::borders const mode = s.borders();
    fw::rect const part = s.part_of(shape);
    fw::shape2 const steps = draw_steps(s);
    INFO("every ", steps.rows, "x", steps.cols, " from ", part.row, ", ", part.col);
    auto const in = s.template image<T>(shape);
    woven<Out, RowR, ColR> const f;
    auto const src = fw::sampler(in.view, mode, 5);
    auto const stepped =
        s.memory.draw(2) == 0 ? src.region(part).every(steps) : src.every(steps).region(part);
    auto const expected =
        every(stencil_of<Out>(f, part, continued{picture_of(in), mode, 5}), steps);
    REQUIRE(stepped.shape() == expected.shape);
    check_written(s, expected, [&](auto out) { fw::stencil<RowR, ColR>(Ex{}, stepped, out, f); });
  });
}

struct first_and_last {
  FURROW_HOST_DEVICE u16 operator()(fw::samples<u8> a, fw::samples<u32> b) const {
    return stirred<u16>{}(a[0], b[1], a.index().row, b.index().col);
  }
};

struct corners3 {
  FURROW_EITHER_SIDE
  template <class Window>
  FURROW_HOST_DEVICE u32 operator()(Window w) const {
    return stirred<u32>{}(w(-1, -1, 1), w(1, 0, -1), w(0, 0, 0));
  }
};

struct in_layer {
  FURROW_EITHER_SIDE
  template <class Window>
  FURROW_HOST_DEVICE u32 operator()(Window w) const {
    return stirred<u32>{}(w(-1, 1), w(1, -1), w(0, 0));
  }
};

template <class Ex, class View>
void check_voxels(View const& view, solid<u32> const& expected) {
  REQUIRE(view.shape() == expected.shape);
  auto const made = fw::download(Ex{}, view);
  index_t wrong = 0;
  for_each_voxel(expected.shape, [&](index_t l, index_t r, index_t c) {
    wrong += made(l, r, c) != expected(l, r, c) ? 1 : 0;
  });
  CHECK(wrong == 0);
}

}  // namespace

struct narrow_place {
  FURROW_HOST_DEVICE int operator()(u8 i) const { return i; }
};

TEST_ON_BOTH("a stencil at every few pixels, of any size and region, under any border") {
  check_every<Ex, float, float, 2, 2>();
  check_every<Ex, u8, u16, 1, 3>();
  check_every<Ex, u16, u16, 6, 5>();
}

TEST_ON_BOTH("a pattern over a zip at every few pixels") {
  studio<Ex> s;
  s.for_each_shape([&](fw::shape2 shape) {
    fw::borders const mode = s.borders();
    fw::shape2 const steps = draw_steps(s);
    auto const a = s.template image<u8>(shape);
    auto const b = s.template image<u32>(shape);
    auto const f = [](auto v, auto w) {
      return stirred<u16>{}(v(-3, 1), w(2, 5), v.index().row, w.index().col);
    };
    auto const all = stencil_of<u16>(f, picture_of(a).whole(), continued{picture_of(a), mode, 0},
                                     continued{picture_of(b), mode, 0});
    check_view(s, every(all, steps),
               fw::lazy::stencil<u16>(fw::sampler(fw::zip(a.view, b.view), mode).every(steps),
                                      {{-3, 1}, {2, 5}}, first_and_last{}));
  });
}

TEST_ON_BOTH("a level is rebuilt from two arrays, of which one is enlarged") {
  studio<Ex> s;
  s.for_each_shape([&](fw::shape2 shape) {
    fw::borders const mode = s.borders();
    fw::shape2 const factors = draw_steps(s);
    auto const detail = s.template image<u16>(shape);
    auto const fine = picture_of(detail);
    auto const coarse = s.template image<u32>(every(fine, factors).shape);
    woven<u32, 2> const up;
    auto const large = fw::lazy::repeat(coarse.view, factors).sub(fine.whole());
    auto const smooth = fw::lazy::stencil<u32, 2>(fw::sampler(large, mode, 9), up);

    auto const enlarged = part_of(repeated(picture_of(coarse), factors), fine.whole());
    auto const smoothed = stencil_of<u32>(up, fine.whole(), continued{enlarged, mode, 9});
    check_view(s,
               picture_of<u32>(shape,
                               [&](index_t r, index_t c) {
                                 return stirred<u32>{}(fine(r, c), smoothed(r, c));
                               }),
               fw::lazy::transform<u32>(fw::zip(detail.view, smooth), stirred<u32>{}));
  });
}

TEST_ON_BOTH("a level of a pyramid: down, up, cropped to an odd size, and zipped with the image") {
  studio<Ex> s;
  s.for_each_shape([&](fw::shape2 shape) {
    fw::borders const first = s.borders();
    fw::borders const second = s.borders();
    fw::shape2 const steps = draw_steps(s);
    INFO("every ", steps.rows, "x", steps.cols);
    auto const in = s.template image<float>(shape);
    auto const image = picture_of(in);
    woven<float, 2> const down;
    woven<u32, 1> const up;

    auto const coarse =
        fw::lazy::stencil<float, 2>(fw::sampler(in.view, first, 5).every(steps), down);
    auto const large = fw::lazy::repeat(coarse, steps).sub(image.whole());
    auto const smooth = fw::lazy::stencil<u32, 1>(fw::sampler(large, second, 9), up);

    auto const halves =
        every(stencil_of<float>(down, image.whole(), continued{image, first, 5}), steps);
    auto const enlarged = part_of(repeated(halves, steps), image.whole());
    auto const smoothed = stencil_of<u32>(up, image.whole(), continued{enlarged, second, 9});
    check_view(s,
               picture_of<u16>(shape,
                               [&](index_t r, index_t c) {
                                 return stirred<u16>{}(image(r, c), smoothed(r, c));
                               }),
               fw::lazy::transform<u16>(fw::zip(in.view, smooth), stirred<u16>{}));
  });
}

TEST_ON_BOTH("any part of a repeated array or lazy map") {
  studio<Ex> s;
  s.for_each_shape([&](fw::shape2 given) {
    fw::shape2 const factors = draw_steps(s);
    fw::shape2 const shape{(given.rows + factors.rows - 1) / factors.rows,
                           (given.cols + factors.cols - 1) / factors.cols};
    auto const in = s.template image<u16>(shape);
    auto const large = repeated(picture_of(in), factors);
    fw::rect const part = s.part_of(large.shape);
    check_view(s, part_of(large, part), fw::lazy::repeat(in.view, factors).sub(part));
    check_view(s,
               picture_of<u8>(large.shape,
                              [&](index_t r, index_t c) { return stirred<u8>{}(large(r, c)); }),
               fw::lazy::repeat(fw::lazy::transform<u8>(in.view, stirred<u8>{}), factors));
  });
}

TEST_ON_BOTH("a stencil on a region far into a repeated array") {
  studio<Ex> s;
  auto const in = s.template image<u16>({6, 30'000});
  auto const small = picture_of(in);
  for (index_t const factor : {14, 15}) {
    auto const large = fw::lazy::repeat(in.view, {1, factor});
    for (index_t const far : {404'990, 405'000, 405'001}) {
      auto const expected = picture_of<u16>({6, 700}, [&](index_t r, index_t c) {
        return both_sides::of(small(r, (far + c - 1) / factor), small(r, (far + c + 1) / factor));
      });
      check_written(s, expected, [&](auto out) {
        auto const src = fw::sampler(large, fw::border::clamp).region({0, far, 6, 700});
        fw::stencil<0, 1>(Ex{}, src, out, both_sides{});
      });
    }
  }
}

TEST_ON_BOTH("a part of a lazy view keeps the positions and the neighbours of the whole") {
  studio<Ex> s;
  s.for_each_shape([&](fw::shape2 shape) {
    fw::borders const mode = s.borders();
    auto const in = s.template image<u32>(shape);
    woven<u32, 1> const f;
    auto const places = fw::lazy::tabulate<u32>(shape, stirred<u32>{});
    auto const near = fw::lazy::stencil<u32, 1>(fw::sampler(in.view, mode), f);
    auto const all = fw::lazy::transform<u32>(fw::zip(near, places, in.view), stirred<u32>{});

    auto const image = picture_of(in);
    auto const stenciled = stencil_of<u32>(f, image.whole(), continued{image, mode, 0});
    auto const expected = picture_of<u32>(shape, [&](index_t r, index_t c) {
      return stirred<u32>{}(stenciled(r, c), stirred<u32>{}(r, c), image(r, c));
    });
    fw::rect const outer = s.part_of(shape);
    fw::rect const inner = s.part_of(shape_of(outer));
    auto const cropped = part_of(part_of(expected, outer), inner);
    auto const view = all.sub(outer).sub(inner);
    check_view(s, cropped, view);
    // The border of a part starts at its own edge.
    check_view(s, stencil_of<u32>(f, cropped.whole(), continued{cropped, mode, 0}),
               fw::lazy::stencil<u32, 1>(fw::sampler(view, mode), f));
  });
}

TEST_ON_BOTH("a part of a lazy list") {
  auto const indices =
      fw::download(Ex{}, fw::lazy::indices(index_t{1} << 40).sub(index_t{5} << 32, 300).sub(7, 2));
  CHECK(indices[0] == (index_t{5} << 32) + 7);
  CHECK(indices[1] == (index_t{5} << 32) + 8);

  auto const items =
      fw::upload(Ex{}, fw::download(Ex{}, fw::lazy::tabulate<u32>(100, stirred<u32>{})));
  auto const part = fw::download(Ex{}, fw::lazy::transform<u16>(items, stirred<u16>{}).sub(90, 10));
  CHECK(part.size() == 10);
  CHECK(part[9] == stirred<u16>{}(stirred<u32>{}(99)));
  CHECK(fw::lazy::indices(4).sub(4, 0).empty());
  CHECK_REFUSED("the indices go up to 299",
                fw::lazy::transform<int>(fw::lazy::indices(300), narrow_place{}).sub(280, 5));
}

TEST_ON_BOTH("steps, repeats and parts of volumes and batches") {
  fw::borders const mode{
      .layers = fw::border::wrap, .rows = fw::border::mirror, .cols = fw::border::constant};
  for (fw::shape3 const shape : {fw::shape3{5, 7, 9}, {4, 70, 301}}) {
    auto const places = fw::lazy::tabulate<u32>(shape, stirred<u32>{});
    solid<u32> const given(shape, stirred<u32>{});
    fw::cuboid const part{1, 2, 3, shape.layers - 1, shape.rows - 3, shape.cols - 4};
    check_voxels<Ex>(places.sub(part), given.part(part));

    for (fw::shape3 const by : {fw::shape3{1, 2, 2}, {2, 2, 2}, {3, 1, 4}}) {
      auto const stepped = [&](solid<u32> const& all) {
        auto const some = [](index_t size, index_t step) { return (size + step - 1) / step; };
        return solid<u32>(
            {some(part.layers, by.layers), some(part.rows, by.rows), some(part.cols, by.cols)},
            [&](index_t l, index_t r, index_t c) {
              return all(part.layer + l * by.layers, part.row + r * by.rows,
                         part.col + c * by.cols);
            });
      };
      auto const src = fw::sampler(places, mode, 7).region(part).every(by);
      check_voxels<Ex>(fw::lazy::stencil3<u32, 1>(src, corners3{}),
                       stepped(applied(given, mode, 7U, corners3{})));

      auto const small = fw::lazy::stencil<u32, 1>(src, in_layer{});
      auto const each = stepped(applied(given, mode, 7U, in_layer{}));
      check_voxels<Ex>(small, each);
      fw::cuboid const rest{
          1, 1, 1, each.shape.layers * by.layers - 1, each.shape.rows * by.rows - 1, 3};
      check_voxels<Ex>(
          fw::lazy::repeat(small, by).sub(rest),
          solid<u32>({rest.layers, rest.rows, rest.cols}, [&](index_t l, index_t r, index_t c) {
            return each((l + 1) / by.layers, (r + 1) / by.rows, (c + 1) / by.cols);
          }));
    }
  }
}

TEST_ON_BOTH("bad steps, factors and parts are refused") {
  auto const image = fw::make_array<float>(Ex{}, {7, 9});
  auto out = fw::make_array<float>(Ex{}, {3, 4});
  auto const src = fw::sampler(image, fw::border::clamp);
  woven<float, 1> const f;
  CHECK_REFUSED("a step is 0, but must be at least 1", src.every({2, 0}));
  CHECK_REFUSED("'out' is 3x4 but must be 4x5", fw::stencil<1>(Ex{}, src.every({2, 2}), out, f));
  CHECK_REFUSED("a factor is -1, but must be at least 1", fw::lazy::repeat(image, {-1, 2}));
  CHECK_REFUSED("lazy::repeat", fw::lazy::repeat(image, {index_t{1} << 40, index_t{1} << 40}));
  CHECK_REFUSED("do not lie in a lazy view of 7x9",
                fw::lazy::stencil<float, 1>(src, f).sub({0, 1, 7, 9}));
  CHECK_REFUSED("do not lie in a lazy view of size 4", fw::lazy::indices(4).sub(2, 3));
  CHECK_REFUSED("overlaps", fw::copy(Ex{}, fw::lazy::repeat(out.sub({0, 0, 3, 2}), {1, 2}), out));

  auto const host = fw::make_array<float>(fw::cpu{}, {64, 8});
  auto result = fw::make_array<float>(fw::cpu{}, {64, 8});
  CHECK_REFUSED(
      "cannot go on into a band's halo after `every`",
      fw::for_each_band(Ex{}, host, result, {.halo = 2}, [&](Ex const&, auto const& band) {
        static_cast<void>(
            fw::sampler(fw::lazy::stencil<float, 1>(band.src.every({2, 1}), f), fw::border::clamp));
      }));
}

}  // namespace compose_scales_suite
