// The other lazy filters equal the eager ones, and all refuse what those do.
#include "filter/lazy.cuh"

namespace filter_lazy_others_suite {

using namespace lazy_filters;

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

}  // namespace filter_lazy_others_suite
