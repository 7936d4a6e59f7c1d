#include <bit>
#include <numbers>

#include "filter/pixels.hpp"

namespace filter_lbp_suite {
namespace {

constexpr std::array all_methods{fw::lbp_method::basic, fw::lbp_method::rotation_invariant,
                                 fw::lbp_method::uniform, fw::lbp_method::uniform_oriented};

u64 encode(std::vector<int> bits, fw::lbp_method method) {
  auto const number = [&] {
    u64 code = 0;
    for (std::size_t j = 0; j < bits.size(); ++j) code += static_cast<u64>(bits[j]) << j;
    return code;
  };
  u64 least = number();
  if (method == fw::lbp_method::uniform) {
    int changes = 0;
    for (std::size_t j = 1; j < bits.size(); ++j) changes += bits[j] != bits[j - 1] ? 1 : 0;
    return changes <= 2 ? static_cast<u64>(std::popcount(least)) : bits.size() + 1;
  }
  if (method == fw::lbp_method::uniform_oriented) {
    // Lists the arcs by their length, each turned back step by step from bit 0.
    if (least == 0) return 0;
    u64 code = 1;
    for (std::size_t length = 1; length < bits.size(); ++length) {
      std::vector<int> arc(bits.size());
      std::fill_n(arc.begin(), length, 1);
      for (std::size_t turn = 0; turn < bits.size(); ++turn, ++code) {
        if (arc == bits) return code;
        std::rotate(arc.begin(), arc.begin() + 1, arc.end());
      }
    }
    return std::ranges::count(bits, 0) == 0 ? code : code + 1;
  }
  for (std::size_t turn = 0; method == fw::lbp_method::rotation_invariant && turn < bits.size();
       ++turn) {
    std::rotate(bits.begin(), bits.begin() + 1, bits.end());
    least = std::min(least, number());
  }
  return least;
}

// The reference. With pixels from 0 to 3, a sample is either equal to the centre or well apart.
template <class Read>
u64 code_at(Read read, int c, fw::lbp_options const& options) {
  std::vector<int> bits;
  for (index_t j = 0; j < options.points; ++j) {
    double const angle =
        2 * std::numbers::pi * static_cast<double>(j) / static_cast<double>(options.points);
    double const y = std::round(-options.radius * std::sin(angle) * 1e5) / 1e5;
    double const x = std::round(options.radius * std::cos(angle) * 1e5) / 1e5;
    auto const top = static_cast<index_t>(std::floor(y));
    auto const left = static_cast<index_t>(std::floor(x));
    auto const along = [&](index_t row) {
      return std::lerp(channel(read(row, left), c), channel(read(row, left + 1), c),
                       x - std::floor(x));
    };
    bits.push_back(std::lerp(along(top), along(top + 1), y - std::floor(y)) >
                           channel(read(0, 0), c) - 1e-9
                       ? 1
                       : 0);
  }
  return encode(bits, options.method);
}

template <class T, class Out, class Ex>
void check_lbp(Ex ex, fw::lbp_options const& options,
               std::vector<setting> const& settings = few_settings()) {
  for (setting const& how : settings) {
    scene<Ex, T, Out> const s(how, whole_numbers<T>(0, 3));
    compiled::lbp(ex, s.source(), s.out.view, options);
    INFO(options.points, " points, method ", static_cast<int>(options.method));
    s.require([&](auto read, fw::index2 /*at*/) {
      if constexpr (std::is_integral_v<Out>) {
        return static_cast<Out>(code_at(read, 0, options));
      } else {
        return pixel_from<Out>(
            [&](int c) { return static_cast<double>(code_at(read, c, options)); });
      }
    });
  }
}

template <class Out, class Ex, class T>
std::vector<Out> codes(Ex ex, std::vector<T> const& pixels, index_t rows,
                       fw::lbp_options const& options = {}) {
  return filtered<Out>(ex, pixels, rows, fw::border::clamp,
                       [&](auto src, auto out) { compiled::lbp(ex, src, out, options); });
}

}  // namespace

TEST_ON_BOTH("eight points at radius 1") {
  check_lbp<u8, u8>(Ex{}, {}, usual_settings());
  for (fw::lbp_method const method : all_methods) {
    check_lbp<u8, u8>(Ex{}, {.method = method});
    check_lbp<float, u64>(Ex{}, {.method = method});
    check_lbp<uchar3, uchar3>(Ex{}, {.method = method});
  }
}

TEST_ON_BOTH("any number of points, at any radius") {
  for (fw::lbp_method const method : all_methods) {
    check_lbp<u8, u8>(Ex{}, {.points = 1, .radius = 2, .method = method});
    check_lbp<u8, u32>(Ex{}, {.points = 16, .radius = 2, .method = method});
    check_lbp<float, u64>(Ex{}, {.points = 64, .radius = 7.3, .method = method});
    check_lbp<uchar3, uchar3>(Ex{}, {.points = 8, .radius = 1.5, .method = method});
  }
}

TEST_ON_BOTH("a flat image sets every bit, whatever its level") {
  for (int level = 0; level < 256; level += 17) {
    CHECK(codes<u8>(Ex{}, std::vector(4, static_cast<u8>(level)), 2) == std::vector<u8>(4, 255));
    CHECK(codes<u64>(Ex{}, std::vector(4, static_cast<float>(level) / 7), 2,
                     {.points = 12, .radius = 2.5}) == std::vector<u64>(4, 4095));
  }
}

TEST_ON_BOTH("a sample on the centre's own contour counts as equal") {
  CHECK(codes<u8>(Ex{}, std::vector<u8>{6, 7, 8, 7, 8, 9, 8, 9, 10}, 3)[4] == 227);
  CHECK(codes<u64>(Ex{}, std::vector<float>{6, 7, 8, 7, 8, 9, 8, 9, 10}, 3)[4] == 227);
}

TEST_ON_BOTH("32 points fit 32 bits; a narrow output and bad options are refused") {
  Ex const ex;
  std::vector<u8> const flat(4, 9);
  CHECK(codes<u32>(ex, flat, 2, {.points = 32, .radius = 4})[0] == 0xFFFFFFFF);
  CHECK(codes<u8>(ex, flat, 2, {.points = 32, .radius = 4, .method = fw::lbp_method::uniform})[0] ==
        32);
  CHECK_REFUSED("need 33 bits, but 'out' holds 32", codes<u32>(ex, flat, 2, {.points = 33}));
  CHECK_REFUSED("need 9 bits, but 'out' holds 8", codes<u8>(ex, flat, 2, {.points = 9}));
  CHECK_REFUSED("need 9 bits", codes<u8>(ex, flat, 2, {17, 1, fw::lbp_method::uniform_oriented}));
  CHECK_REFUSED("'points' is 0", codes<u8>(ex, flat, 2, {.points = 0}));
  CHECK_REFUSED("'radius' is", codes<u8>(ex, flat, 2, {.radius = 0}));
}

#ifndef WITHOUT_KERNELS
TEST_CASE("both executors give the same bits, even where samples are close to the centre <gpu>") {
  std::mt19937 random;
  std::vector<float> reals(200 * 300);
  for (float& pixel : reals) pixel = static_cast<float>(random() % 5) * 0.1F;
  std::vector<u8> bytes(reals.size());
  for (u8& pixel : bytes) pixel = static_cast<u8>(random());
  for (fw::lbp_options const options : {fw::lbp_options{}, {.points = 24, .radius = 3}}) {
    CHECK(codes<u64>(fw::gpu{}, reals, 200, options) == codes<u64>(fw::cpu{}, reals, 200, options));
    CHECK(codes<u32>(fw::gpu{}, bytes, 200, options) == codes<u32>(fw::cpu{}, bytes, 200, options));
  }
}
#endif

}  // namespace filter_lbp_suite
