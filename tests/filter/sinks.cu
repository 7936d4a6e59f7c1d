// The engines of the wide filters, from a lazy image into a sink that is no plane.
#include <furrow/filter.cuh>
#include <furrow/reduce.cuh>
#include <numeric>

#include "compose/picture.hpp"

namespace filter_sinks_suite {
namespace {

namespace detail = fw::detail;

struct halved {
  __host__ __device__ u8 operator()(u8 x) const { return x / 2; }
};

// Its total shows a value that is wrong, missing or put twice.
struct add_u64 {
  __host__ __device__ u64 operator()(u64 a, u64 b) const { return a + b; }
};

// run(job) must give the `combine` of each box of pixels.
template <class Ex, class Combine, class Run>
void check_total(fw::shape2 box, Combine combine, Run run) {
  studio<Ex> s;
  for (fw::shape2 const shape : {fw::shape2{3, 5}, {70, 131}, {150, 300}}) {
    INFO(box.rows, "x", box.cols, " on ", shape.rows, "x", shape.cols);
    s.memory.clear();
    fw::borders const mode = s.borders();
    fw::rect const part = s.part_of(shape);
    auto const in = s.template image<u8>(shape);
    auto const total = s.memory.template items<u64>(1);
    s.memory.publish();

    auto const src = fw::sampler(fw::lazy::transform<u8>(in.view, halved{}), mode, 9).region(part);
    detail::with_filter_job<u16>(detail::correlate_call{{"test"}}, Ex{}, detail::image_of(src),
                                 fw::reduced(total.line(), 7, add_u64{}).sink, run);

    auto const given = picture_of(in);
    auto const halves =
        picture_of<u8>(shape, [&](index_t r, index_t c) { return given(r, c) / 2; });
    auto const of_box = [&](plain_window<u8> w) {
      u64 all = w(-box.rows / 2, -box.cols / 2);
      for (index_t i = 1; i < box.rows * box.cols; ++i) {
        all = combine(all, w(i / box.cols - box.rows / 2, i % box.cols - box.cols / 2));
      }
      return all;
    };
    auto const values = stencil_of<u64>(of_box, part, continued{halves, mode, 9}).pixels;
    total[0] = std::accumulate(values.begin(), values.end(), u64{7});
    REQUIRE_MIRRORED(s.memory);
  }
}

}  // namespace

TEST_ON_BOTH("wide weights, whole or separable, go from any image to any sink") {
  for (fw::shape2 const box : {fw::shape2{9, 11}, {1, 9}}) {
    auto const ones = fw::make_array<float>(fw::cpu{}, box, 1);
    check_total<Ex>(box, add_u64{},
                    [&](auto const& job) { detail::correlate_with(job, ones.view()); });
  }
  // The second takes two passes.
  for (fw::shape2 const box : {fw::shape2{11, 11}, {3, 101}}) {
    std::vector const down(as_size(box.rows), 1.0);
    std::vector const across(as_size(box.cols), 1.0);
    check_total<Ex>(box, add_u64{}, [&](auto const& job) {
      detail::correlate_separably<false>(job, down, across);
    });
  }
}

TEST_ON_BOTH("erosion, by chords or by sliding windows, goes from any image to any sink") {
  for (index_t const radius : {4, 6}) {
    auto const shape = detail::chords_of(fw::footprint::box(radius));
    check_total<Ex>(
        {2 * radius + 1, 2 * radius + 1}, [](u64 a, u64 b) { return std::min(a, b); },
        [&](auto const& job) { detail::extreme_under<detail::extreme_end::least>(job, shape); });
  }
}

}  // namespace filter_sinks_suite
