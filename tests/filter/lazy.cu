// A lazy filter is the array that the eager one fills, whatever comes before and after it. The
// other suites of this folder check the eager filters against plain loops.
#include <furrow/reduce.cuh>
#include <numeric>

#include "compose/picture.hpp"
#include "filter/compiled.hpp"

namespace filter_lazy_suite {
namespace {

struct add_u64 {
  FURROW_HOST_DEVICE u64 operator()(u64 a, u64 b) const { return a + b; }
};

// Hashes the bytes of its arguments, so that the last bit of a float counts.
struct bytes_hash {
  template <class... Ts>
  FURROW_HOST_DEVICE u32 operator()(Ts... values) const {
    u32 sum = 0;
    auto const add = [&](auto const& all) {
      for (u8 const byte : all.bytes) sum = sum * 31 + byte;
    };
    (add(__builtin_bit_cast(blob<sizeof(Ts)>, values)), ...);
    return sum;
  }
};

struct beside {
  FURROW_EITHER_SIDE
  template <class Window>
  FURROW_HOST_DEVICE u32 operator()(Window w) const {
    return bytes_hash{}(w(-1, 1), w(0, 0), w(1, -1));
  }
};

struct unchanged {
  template <class T>
  FURROW_HOST_DEVICE T operator()(T pixel) const {
    return pixel;
  }
};

enum class uses : std::uint8_t { in_a_chain, every_way };

// draw(s) gives a pair of functions: eager(src, out) and lazy(src).
template <class Ex, class T, uses Uses, class Draw>
void check_filter(Draw draw) {
  studio<Ex> s;
  s.for_each_shape([&](fw::shape2 shape) {
    auto const [eager, lazy] = draw(s);
    fw::borders const mode = s.borders();
    fw::rect const part = s.part_of(shape);
    auto const in = s.template image<T>(shape);
    s.memory.publish();
    T const outside = shape.rows == 0 ? T{} : in[0];
    auto const src = fw::sampler(in.view, mode, outside).region(part);
    auto stored = fw::make_array<T>(Ex{}, shape_of(part));
    eager(src, stored.view());
    auto const filtered = fw::download(Ex{}, stored);
    auto const expected = picture_of<T>(shape_of(part), filtered.view());

    auto const check = [&](auto const& view, auto value) {
      auto const hashes = fw::download(Ex{}, view);
      index_t wrong = 0;
      for (index_t i = 0; i < hashes.size(); ++i) {
        index_t const r = i / hashes.cols();
        index_t const c = i % hashes.cols();
        wrong += bytes_hash{}(hashes(r, c)) != bytes_hash{}(value(r, c)) ? 1 : 0;
      }
      REQUIRE(wrong == 0);
    };

    // After a map, and before a stencil.
    auto const mapped =
        fw::sampler(fw::lazy::transform<T>(in.view, unchanged{}), mode, outside).region(part);
    fw::borders const then = s.borders();
    check(fw::lazy::stencil<u32, 1>(fw::sampler(lazy(mapped), then), beside{}),
          stencil_of<u32>(beside{}, expected.whole(), continued{expected, then, T{}}));

    if constexpr (Uses == uses::every_way) {
      check(lazy(src), expected);
      auto const own = in.sub(part);
      auto const hashed = fw::lazy::transform<u32>(fw::zip(own.view, lazy(src)), bytes_hash{});
      auto const hashes = picture_of<u32>(expected.shape, [&](index_t r, index_t c) {
        return bytes_hash{}(own(r, c), expected(r, c));
      });
      check(hashed, hashes);
      CHECK(fw::reduce(Ex{}, hashed, u64{0}, add_u64{}) ==
            std::accumulate(hashes.pixels.begin(), hashes.pixels.end(), u64{0}));

      fw::shape2 const steps = s.memory.draw(3) == 0 ? fw::shape2{3, 1} : fw::shape2{2, 2};
      check(lazy(src.every(steps)),
            [&](index_t r, index_t c) { return expected(r * steps.rows, c * steps.cols); });
    }
  });
}

template <class Ex, class T>
auto any_gaussian(studio<Ex>& s) {
  constexpr double sigmas[] = {0, 0.3, 0.5, 0.75, 1, 1.3, 2, 4, 6};
  double const sigma = sigmas[s.memory.draw(9)];
  return std::pair{[=](auto src, auto out) { compiled::gaussian(Ex{}, src, out, sigma); },
                   [=](auto const& src) { return fw::lazy::gaussian<T>(src, sigma); }};
}

// A square, a box that is off its centre, or a disk.
template <class Ex>
fw::pattern any_shape(studio<Ex>& s) {
  if (s.memory.draw(3) == 0) return fw::pattern::disk(1 + s.memory.draw(4));
  if (s.memory.draw(2) == 0) return fw::pattern::box(s.memory.draw(8));
  fw::rect const box{s.memory.draw(9) - 6, s.memory.draw(9) - 6, 1 + s.memory.draw(7),
                     1 + s.memory.draw(12)};
  std::vector<fw::index2> taps;
  taps.reserve(as_size(box.rows * box.cols));
  for (index_t i = 0; i < box.rows * box.cols; ++i)
    taps.emplace_back(box.row + i / box.cols, box.col + i % box.cols);
  return fw::pattern{taps};
}

}  // namespace

TEST_ON_BOTH("lazy::gaussian of floats, of any width, into anything and at every few pixels") {
  check_filter<Ex, float, uses::every_way>(any_gaussian<Ex, float>);
}

TEST_ON_BOTH("lazy::gaussian of colours") {
  check_filter<Ex, uchar3, uses::every_way>(any_gaussian<Ex, uchar3>);
}

TEST_ON_BOTH("lazy::erode and lazy::dilate") {
  check_filter<Ex, u8, uses::every_way>([](studio<Ex>& s) {
    fw::pattern const shape = any_shape(s);
    return std::pair{[=](auto src, auto out) { compiled::erode(Ex{}, src, out, shape); },
                     [=](auto const& src) { return fw::lazy::erode<u8>(src, shape); }};
  });
  check_filter<Ex, float, uses::in_a_chain>([](studio<Ex>& s) {
    fw::pattern const shape = any_shape(s);
    return std::pair{[=](auto src, auto out) { compiled::dilate(Ex{}, src, out, shape); },
                     [=](auto const& src) { return fw::lazy::dilate<float>(src, shape); }};
  });
}

TEST_ON_BOTH("lazy::box_mean") {
  check_filter<Ex, u8, uses::in_a_chain>([](studio<Ex>& s) {
    index_t const rows = 1 + s.memory.draw(s.memory.draw(4) == 0 ? 40 : 6);
    fw::shape2 const box{rows, s.memory.draw(2) == 0 ? rows : 1 + s.memory.draw(20)};
    return std::pair{[=](auto src, auto out) { compiled::box_mean(Ex{}, src, out, box); },
                     [=](auto const& src) { return fw::lazy::box_mean<u8>(src, box); }};
  });
}

TEST_ON_BOTH("lazy::correlate, whose view keeps a copy of the weights") {
  check_filter<Ex, u8, uses::in_a_chain>([](studio<Ex>& s) {
    index_t const rows = 1 + s.memory.draw(9);
    fw::shape2 const size{rows, s.memory.draw(3) == 0 ? 1 + s.memory.draw(9) : rows};
    std::vector<float> all(as_size(size.rows * size.cols));
    for (float& weight : all) weight = static_cast<float>(s.memory.draw(5) - 1) / 16;
    using weights = compiled::weights<float>;
    return std::pair{
        [=](auto src, auto out) { compiled::correlate(Ex{}, src, out, weights{all.data(), size}); },
        [=](auto const& src) {
          std::vector<float> const gone(all.begin(), all.end());
          return fw::lazy::correlate<u8>(src, weights{gone.data(), size});
        }};
  });
  check_filter<Ex, float, uses::in_a_chain>([](studio<Ex>& s) {
    auto const list = [&] {
      std::vector<double> made(as_size(1 + s.memory.draw(12)));
      for (double& weight : made) weight = static_cast<double>(s.memory.draw(5) - 1) / 7;
      return made;
    };
    fw::separable const weights(list(), list());
    return std::pair{[=](auto src, auto out) { compiled::correlate(Ex{}, src, out, weights); },
                     [=](auto const& src) { return fw::lazy::correlate<float>(src, weights); }};
  });
}

TEST_ON_BOTH("lazy::median and lazy::lbp") {
  check_filter<Ex, u8, uses::in_a_chain>([](studio<Ex>& /*s*/) {
    return std::pair{[](auto src, auto out) { compiled::median<1>(Ex{}, src, out); },
                     [](auto const& src) { return fw::lazy::median<u8, 1>(src); }};
  });
  check_filter<Ex, u8, uses::in_a_chain>([](studio<Ex>& s) {
    fw::lbp_options const options{.radius = s.memory.draw(4) == 0 ? 2.5 : 1,
                                  .method = static_cast<fw::lbp_method>(s.memory.draw(4))};
    return std::pair{[=](auto src, auto out) { compiled::lbp(Ex{}, src, out, options); },
                     [=](auto const& src) { return fw::lazy::lbp<u8>(src, options); }};
  });
}

TEST_ON_BOTH("an eager filter at every second pixel") {
  auto const image =
      fw::upload(Ex{}, fw::download(Ex{}, fw::lazy::tabulate<u8>({45, 71}, stirred<u8>{})));
  auto const src = fw::sampler(image, fw::border::mirror);
  auto whole = fw::make_array<u8>(Ex{}, image.shape());
  auto coarse = fw::make_array<u8>(Ex{}, {23, 36});
  compiled::opening(Ex{}, src, whole.view(), fw::pattern::cross(2));
  fw::opening(Ex{}, src.every({2, 2}), coarse, fw::pattern::cross(2));
  auto const all = fw::download(Ex{}, whole);
  auto const some = fw::download(Ex{}, coarse);
  CHECK(picture_of<u8>(coarse.shape(), some.view()).pixels ==
        picture_of<u8>(coarse.shape(), [&](index_t r, index_t c) {
          return all(2 * r, 2 * c);
        }).pixels);
}

TEST_CASE("a lazy filter refuses bad parameters when it is made") {
  auto const image = fw::make_array<u8>(fw::cpu{}, {4, 4});
  auto const src = fw::sampler(image, fw::border::clamp);
  CHECK_REFUSED("lazy::gaussian: 'sigma' is -1", fw::lazy::gaussian<u8>(src, -1));
  CHECK_REFUSED("has no layers for 'sigmas::layer'",
                fw::lazy::gaussian<u8>(src, fw::sigmas{.layer = 1}));
  CHECK_REFUSED("lazy::box_mean: 'box' is 0x3", fw::lazy::box_mean<u8>(src, {0, 3}));
  CHECK_REFUSED("lazy::erode: 'shape' is empty", fw::lazy::erode<u8>(src, fw::pattern{}));
  CHECK_REFUSED("lazy::lbp: the codes of 16 points", fw::lazy::lbp<u8>(src, {.points = 16}));
  CHECK_REFUSED("cannot be empty", fw::lazy::correlate<u8>(src, compiled::weights<float>{}));
}

}  // namespace filter_lazy_suite
