// Lazy stencils into reductions and compactions, and `reduced` outputs.
#include <furrow/compact.cuh>
#include <furrow/reduce.cuh>
#include <furrow/scan.cuh>
#include <numeric>

#include "compose/picture.hpp"
#include "support/cuda.hpp"
#include "support/functions.hpp"

namespace compose_sinks_suite {
namespace {

template <class T>
u64 sum_of(std::vector<T> const& items) {
  return std::accumulate(items.begin(), items.end(), u64{7},
                         [](u64 a, T b) { return a + static_cast<u64>(b); });
}

struct larger {
  __host__ __device__ u64 operator()(u64 a, u64 b) const { return a < b ? b : a; }
};

struct four_results {
  u64 summed;
  u8 narrow;
  u64 greatest;
  double wide;
};

struct spread {
  __host__ __device__ four_results operator()(u16 x) const {
    return {x, static_cast<u8>(x), u64{x} + 1, static_cast<double>(x)};
  }
};

struct step_and_sum {
  struct result {
    float next;
    u64 summed;
  };

  template <class... Windows>
  __host__ __device__ result operator()(Windows... w) const {
    float const next = woven<float, 1>{}(w...);
    return {next, static_cast<u64>(next)};
  }
};

template <class Image>
auto two_stencils(Image const& image, fw::borders mode) {
  auto const mid = fw::lazy::stencil<u8, 1>(fw::sampler(image, mode), woven<u8, 1>{});
  return fw::lazy::stencil<u16, 1>(fw::sampler(mid, mode), woven<u16, 1>{});
}

picture<u16> two_stencils(picture<u8> const& image, fw::borders mode) {
  auto const mid = stencil_of<u8>(woven<u8, 1>{}, image.whole(), continued{image, mode, 0});
  return stencil_of<u16>(woven<u16, 1>{}, image.whole(), continued{mid, mode, 0});
}

}  // namespace

TEST_ON_BOTH("where, of a chain: into short and long lists, and into a new one") {
  studio<Ex> s;
  s.for_each_shape([&](fw::shape2 shape) {
    fw::borders const mode = s.borders();
    low_bits_set const pred{(1U << s.memory.draw(7)) - 1};
    auto const in = s.template image<u8>(shape);
    auto places = places_of<fw::index2>(two_stencils(picture_of(in), mode), pred);
    auto const out = s.memory.template items<fw::index2>(s.memory.draw(2 * std::ssize(places) + 1));
    auto const total = s.memory.template items<index_t>(1);
    s.memory.publish();

    auto const chain = two_stencils(in.view, mode);
    fw::where_async(Ex{}, chain, out.line(), total.line(), pred);
    REQUIRE(to_vector(Ex{}, fw::where<fw::index2>(Ex{}, chain, pred)) == places);

    total[0] = std::ssize(places);
    places.resize(std::min(places.size(), as_size(out.view.size())));
    predict(out, places);
    REQUIRE_MIRRORED(s.memory);
  });
}

TEST_ON_BOTH("a lazy stencil zipped with other views is summed, counted and compacted") {
  studio<Ex> s;
  s.for_each_shape([&](fw::shape2 shape) {
    fw::borders const mode = s.borders();
    fw::rect const part = s.part_of(shape);
    auto const in = s.template image<u16>(shape);
    auto const other = s.template image<u8>(shape_of(part));
    s.memory.publish();

    woven<u16, 1> const f;
    auto const near = fw::lazy::stencil<u16, 1>(fw::sampler(in.view, mode).region(part), f);
    auto const both = fw::lazy::transform<u32>(fw::zip(other.view, near), stirred<u32>{});
    auto const stored = stencil_of<u16>(f, part, continued{picture_of(in), mode, 0});
    auto const expected = picture_of<u32>(stored.shape, [&](index_t row, index_t col) {
      return stirred<u32>{}(other(row, col), stored(row, col));
    });

    low_bits_set const pred{3};
    auto const kept = kept_of(expected.pixels, pred);
    REQUIRE(fw::reduce(Ex{}, near, u64{7}, add{}) == sum_of(stored.pixels));
    REQUIRE(fw::reduce(Ex{}, both, u64{7}, add{}) == sum_of(expected.pixels));
    REQUIRE(fw::count(Ex{}, both, pred) == std::ssize(kept));
    REQUIRE(to_vector(Ex{}, fw::compact(Ex{}, both, pred)) == kept);
    REQUIRE_MIRRORED(s.memory);
  });
}

TEST_ON_BOTH("a stencil stores one member and sums up another, or sums up all") {
  studio<Ex> s;
  s.for_each_shape([&](fw::shape2 shape) {
    fw::borders const mode = s.borders();
    fw::rect const part = s.part_of(shape);
    auto const in = s.template image<float>(shape);
    auto const next = s.template image<float>(shape_of(part));
    auto const of_zip = s.template image<float>(shape_of(part));
    auto const sums = s.memory.template items<u64>(3);
    s.memory.publish();

    auto const sum = [&](int i) { return fw::reduced(sums.line().sub(i, 1), u64{7}, add{}); };
    auto const src = fw::sampler(in.view, mode).region(part);
    fw::stencil<1>(Ex{}, src, fw::zip(next.view, sum(0)), step_and_sum{});
    fw::stencil<1>(Ex{}, src, sum(1), woven<u16, 1>{});
    fw::stencil<1>(Ex{}, fw::sampler(fw::zip(in.view, in.view), mode).region(part),
                   fw::zip(of_zip.view, sum(2)), step_and_sum{});

    auto const pixels = picture_of(in);
    continued const image{pixels, mode, 0};
    predict(next, stencil_of<float>(woven<float, 1>{}, part, image).pixels);
    predict(of_zip, stencil_of<float>(woven<float, 1>{}, part, image, image).pixels);
    sums[0] = sums[1] = sum_of(next.items());
    sums[2] = sum_of(of_zip.items());
    REQUIRE_MIRRORED(s.memory);
  });
}

TEST_ON_BOTH("transform has reduced members among its planes") {
  for (fw::shape2 const shape : {fw::shape2{0, 3}, fw::shape2{5, 7}, fw::shape2{601, 1003}}) {
    arena<Ex> memory(8 << 20);
    auto const in = memory.template rows<u16>(shape, 2, 6);
    auto const narrow = memory.template rows<u8>(shape, 3, 1);
    auto const wide = memory.template rows<double>(shape, 0, 8);
    auto const results = memory.template items<u64>(2);
    memory.publish();

    auto const sum = fw::reduced(results.line().sub(0, 1), 7, add{});  // in the type of the result
    auto const most = fw::reduced(results.line().sub(1, 1), u64{0}, larger{});
    fw::transform(Ex{}, in.view, fw::zip(sum, narrow.view, most, wide.view), spread{});
    CHECK_REFUSED(
        "overlap each other",
        fw::transform(Ex{}, in.view,
                      fw::zip(sum, narrow.view,
                              fw::reduced(results.line().sub(0, 1), u64{0}, larger{}), wide.view),
                      spread{}));

    results[0] = sum_of(in.items());
    results[1] = 0;
    for (index_t i = 0; i < in.view.size(); ++i) {
      narrow[i] = static_cast<u8>(in[i]);
      wide[i] = in[i];
      results[1] = std::max(results[1], u64{in[i]} + 1);
    }
    REQUIRE_MIRRORED(memory);
  }
}

TEST_ON_BOTH("the calls with many results take a chain as they would its array") {
  Ex const ex;
  arena<Ex> memory(1 << 16);
  auto const chain = two_stencils(memory.template rows<u8>({70, 301}).view, fw::borders{});
  memory.publish();
  auto stored = fw::make_array<u16>(ex, chain.shape());
  fw::copy(ex, chain, stored);

  auto const results_of = [&](auto const& in) {
    auto out = fw::make_array<u32>(ex, {6, in.size()});
    auto firsts = fw::make_array<u16>(ex, in.size());
    fw::inclusive_scan(ex, in, out.row(0), add{});
    fw::reduce_rows(ex, in, out.row(1).sub(0, 70), 0, add{});
    fw::reduce_cols(ex, in, out.row(2).sub(0, 301), 0, add{});
    fw::histogram(ex, in, out.row(3));
    fw::unique(ex, in, firsts);
    CHECK_THROWS_AS(fw::expand(ex, in, out.row(5), add{}), fw::output_too_small);
    return std::pair{to_vector(ex, out), to_vector(ex, firsts)};
  };
  CHECK((results_of(chain) == results_of(stored)));
}

TEST_ON_BOTH("the result of reduced is one element, apart from the input") {
  auto in = fw::make_array<u64>(Ex{}, 2);
  CHECK_REFUSED("exactly one", fw::reduced(in, u64{0}, add{}));
  auto narrow = fw::make_array<u8>(Ex{}, 1);
  CHECK_REFUSED("'init'", fw::reduced(narrow, 256, add{}));
  CHECK_REFUSED("'out' overlaps 'in'",
                fw::transform(Ex{}, in, fw::reduced(in.sub(0, 1), u64{0}, add{}), stirred<u64>{}));
}

#ifndef WITHOUT_KERNELS
TEST_CASE("where of a chain takes little over a bit of scratch for a pixel, and replays <gpu>") {
  fw::shape2 const shape{1001, 1003};
  fw::borders const mode{};
  low_bits_set const pred{63};
  arena<fw::gpu> memory(2 << 20);
  auto const in = memory.rows<u8>(shape);
  auto const out = memory.items<fw::index2>(20'000);
  auto const total = memory.items<index_t>(1);
  auto const queue = [&](fw::gpu const& ex) {
    fw::where_async(ex, two_stencils(in.view, mode), out.line(), total.line(), pred);
  };
  memory.publish();

  owned_stream const stream;
  exact_resource resource;
  queue(fw::gpu{stream.get(), resource});
  CHECK(resource.peak_bytes * 8 <= as_size(in.view.size()) * 105 / 100);

  captured_graph const graph(stream.get(), [&] { queue(fw::gpu{stream.get()}); });
  for (u64 const seed : {2U, 3U}) {
    memory.scramble(seed);
    memory.publish();
    graph.replay();
    auto const places = places_of<fw::index2>(two_stencils(picture_of(in), mode), pred);
    predict(out, places);
    total[0] = std::ssize(places);
    REQUIRE_MIRRORED(memory);
  }
}
#endif

}  // namespace compose_sinks_suite
