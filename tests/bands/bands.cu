#include <sys/mman.h>

#include <cstdio>
#include <furrow/bands.cuh>
#include <furrow/launch.cuh>

#include "stencil/scene.hpp"
#include "support/cuda.hpp"

namespace bands_bands_suite {
namespace {

struct corners {
  __host__ __device__ u32 operator()(fw::window<u8, 2> w) const {
    return w(-2, -2) + 256U * w(2, 1) + 65'536U * w(-1, 2) + 16'777'216U * w(0, 0);
  }
};

auto const corners_by_hand = [](auto read, fw::index2 /*at*/) {
  return read(-2, -2) + 256U * read(2, 1) + 65'536U * read(-1, 2) + 16'777'216U * read(0, 0);
};

auto const run_corners = [](auto ex, auto const& band) {
  fw::stencil<2>(ex, band.src, band.out, corners{});
};

struct lopsided {
  __host__ __device__ u8 operator()(fw::window<u8, 1> w) const {
    return static_cast<u8>(w(-1, 0) + 3 * w(1, 1));
  }
};

struct place_value {
  index_t first_row;
  __host__ __device__ index_t operator()(index_t row, index_t col) const {
    return (first_row + row) * 1000 + col;
  }
};

auto const number_places = [](auto ex, auto const& band) {
  fw::tabulate(ex, band.out, place_value{band.place.row});
};

struct plus_one {
  __host__ __device__ int operator()(int x) const { return x + 1; }
};

struct stop : std::exception {};

}  // namespace

TEST_ON_BOTH("a banded stencil equals the whole one under every border, down to bands of one row") {
  for (fw::border const mode : all_borders) {
    for (fw::shape2 const shape : {fw::shape2{1, 9}, {2, 9}, {47, 33}}) {
      for (index_t const budget : {1200, 9000, 0}) {
        scene<fw::cpu, u8, u32> const s({shape, mode, 1});
        fw::for_each_band(Ex{}, s.source(), s.out.view, {.halo = 2, .budget = budget}, run_corners);
        s.require(corners_by_hand);
      }
    }
  }
}

TEST_ON_BOTH("two stencils in a row need the sum of their reaches as halo") {
  for (fw::border const mode : all_borders) {
    scene<fw::cpu, u8> const s({{60, 20}, mode});
    auto middle = fw::make_array<u8>(fw::cpu{}, s.how.shape);
    auto whole = fw::make_array<u8>(fw::cpu{}, s.how.shape);
    fw::stencil<1>(fw::cpu{}, s.source(), middle, lopsided{});
    fw::stencil<1>(fw::cpu{}, fw::sampler(middle, mode), whole, lopsided{});

    fw::for_each_band(
        Ex{}, s.source(), s.out.view, {.halo = 2, .budget = 4000}, [&](Ex ex, auto const& band) {
          auto first = fw::make_array<u8>(ex, band.with_halo.shape());
          fw::stencil<1>(ex, fw::sampler(band.with_halo, mode, s.outside[0]), first, lopsided{});
          fw::stencil<1>(ex, fw::sampler(first, mode).region(band.inner), band.out, lopsided{});
        });
    s.require([&](auto /*read*/, fw::index2 at) { return whole[at]; });
  }
}

TEST_ON_BOTH("without input, a callback receives every row in order, from any number of devices") {
  for (auto const& devices : {std::vector<int>{}, {0, 0}, {0, 0, 0}}) {
    index_t next = 0;
    int bands = 0;
    auto const receive = [&](fw::view2d<index_t const, fw::host> rows, fw::rect place) {
      REQUIRE(place == fw::rect{next, 0, rows.rows(), 7});
      for (index_t i = 0; i < rows.size(); ++i)
        REQUIRE(rows(i / 7, i % 7) == (next + i / 7) * 1000 + i % 7);
      next += rows.rows();
      ++bands;
    };
    fw::for_each_band<index_t>(Ex{}, fw::shape2{500, 7}, receive,
                               {.budget = 5000, .devices = devices}, number_places);
    CHECK(next == 500);
    CHECK(bands > 20);
  }
}

TEST_ON_BOTH("a mapped file is changed in place, and what a function leaves out is zero") {
  constexpr fw::shape2 shape{300, 50};
  std::vector<int> const sevens(300 * 50, 7);
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> const file{std::tmpfile(), std::fclose};
  REQUIRE(std::fwrite(sevens.data(), sizeof(int), sevens.size(), file.get()) == sevens.size());
  REQUIRE(std::fflush(file.get()) == 0);
  void* const mapped = mmap(nullptr, sevens.size() * sizeof(int), PROT_READ | PROT_WRITE,
                            MAP_SHARED, fileno(file.get()), 0);
  REQUIRE(mapped != MAP_FAILED);

  fw::view2d<int, fw::host> const image{static_cast<int*>(mapped), shape};
  fw::for_each_band(Ex{}, image, image, {.budget = 30'000}, [](Ex ex, auto const& band) {
    if (band.place.row < 100) fw::transform(ex, band.in, band.out, plus_one{});
  });
  CHECK(image(0, 0) == 8);
  CHECK(image(99, 49) == 8);
  CHECK(std::ranges::count(image.sub({200, 0, 1, 50}).row(0), 0) == 50);
  munmap(mapped, sevens.size() * sizeof(int));
}

TEST_ON_BOTH("an exception in either function ends the job, and the next job works") {
  for (int const failing : {0, 1, 5, 24}) {
    for (bool const in_receiver : {false, true}) {
      int computed = 0;
      int received = 0;
      auto const receive = [&](auto /*rows*/, fw::rect /*place*/) {
        if (received++ == failing && in_receiver) throw stop{};
      };
      auto const compute = [&](Ex ex, auto const& band) {
        number_places(ex, band);
        if (computed++ == failing && !in_receiver) throw stop{};
      };
      CHECK_THROWS_AS(
          fw::for_each_band<index_t>(Ex{}, fw::shape2{500, 7}, receive, {.budget = 3000}, compute),
          stop);
      CHECK((in_receiver ? received : computed) == failing + 1);
    }
  }
}

TEST_ON_BOTH("refusals come before anything is written, and an empty job does nothing") {
  Ex const ex;
  scene<fw::cpu, u8, u32> const s({{20, 30}, fw::border::clamp});
  auto const never = [](auto /*ex*/, auto const& /*band*/) { FAIL("called"); };
  CHECK_REFUSED("reaches 2 rows, but the band's halo is 1",
                fw::for_each_band(ex, s.image.view, s.out.view, {.halo = 1}, run_corners));
  CHECK_REFUSED("the budget is 100 bytes",
                fw::for_each_band(ex, s.image.view, s.out.view, {.budget = 100}, never));
  CHECK_REFUSED("'halo' is -1",
                fw::for_each_band(ex, s.image.view, s.out.view, {.halo = -1}, never));
  CHECK_REFUSED("'out' has 20 rows but 'in' has 5",
                fw::for_each_band(ex, fw::shape2{5, 30}, s.out.view, {}, never));
  CHECK_REFUSED("'out' overlaps 'in'",
                fw::for_each_band(ex, s.image.view, s.image.view, {.halo = 1}, never));
  CHECK_REFUSED("whole image",
                fw::for_each_band(ex, s.source().region({0, 0, 20, 5}), s.out.view, {}, never));
  if constexpr (on_gpu<Ex>) {
    CHECK_REFUSED("names device 99",
                  fw::for_each_band(ex, s.image.view, s.out.view, {.devices = {99}}, never));
  }
  fw::for_each_band(ex, s.image.view.sub({0, 0, 0, 30}), s.out.view.sub({0, 0, 0, 30}), {}, never);
  fw::for_each_band(ex, s.image.view.sub({0, 0, 20, 0}), s.out.view.sub({0, 0, 20, 0}), {}, never);
  REQUIRE_MIRRORED(s.memory);
}

TEST_ON_BOTH("a function may queue its work on the outer executor") {
  auto const check = [](Ex outer) {
    scene<fw::cpu, u8, u32> const s({{1500, 700}, fw::border::mirror});
    fw::for_each_band(outer, s.source(), s.out.view, {.halo = 2, .budget = 4 << 20},
                      [&](Ex on, auto const& band) {
                        auto middle = fw::make_array<u32>(on, band.out.shape());
                        fw::stencil<2>(outer, band.src, middle, corners{});
                        fw::copy(band.place.row % 2 == 0 ? on : outer, middle, band.out);
                      });
    s.require(corners_by_hand);
  };
  check(Ex{});
  if constexpr (on_gpu<Ex>) check(fw::gpu{owned_stream{}.get()});
}

TEST_ON_BOTH("a stencil on the rows of the halo is refused where it would read beyond them") {
  for (fw::border const mode : all_borders) {
    scene<fw::cpu, u8> const s({{60, 20}, mode});
    auto const widened_by = [&](index_t rows) {
      fw::for_each_band(
          Ex{}, s.source(), s.out.view, {.halo = 2, .budget = 4000}, [&](Ex ex, auto const& band) {
            index_t const top = std::max<index_t>(band.inner.row - rows, 0);
            index_t const end =
                std::min(band.inner.row + band.inner.rows + rows, band.with_halo.rows());
            auto wide = fw::make_array<u8>(ex, {end - top, 20});
            fw::stencil<1>(ex, band.src.region({top, 0, end - top, 20}), wide, lopsided{});
            fw::copy(ex, wide.sub({band.inner.row - top, 0, band.inner.rows, 20}), band.out);
          });
    };
    CHECK_REFUSED("reaches beyond the band's halo", widened_by(2));
    REQUIRE_MIRRORED(s.memory);
    widened_by(1);
    s.require(
        [](auto read, fw::index2 /*at*/) { return static_cast<u8>(read(-1, 0) + 3 * read(1, 1)); });
  }
}

TEST_CASE("a checked build lets a band's sampler read its halo, and no row that is wrong") {
  index_t const halo = 2;
  auto image = fw::make_array<index_t>(fw::cpu{}, {40, 1});
  auto out = fw::make_array<index_t>(fw::cpu{}, image.shape());
  fw::tabulate(fw::cpu{}, image, [](index_t row, index_t /*col*/) { return row; });
  for (fw::border const mode : all_borders) {
    auto const read_around = [&](fw::cpu /*ex*/, auto const& band) {
      auto const& limit = fw::detail::image_of(band.src).limit;
      index_t const top = band.inner.row;
      CHECK(limit.first <= top - halo);
      CHECK(limit.last >= top + band.inner.rows - 1 + halo);
      for (index_t row = std::max<index_t>(limit.first, -100);
           row <= std::min<index_t>(limit.last, 100); ++row) {
        REQUIRE(band.src(row, 0) == fold(band.place.row - top + row, image.rows(), mode));
      }
    };
    for (index_t const budget : {200, 600, 0}) {
      fw::for_each_band(fw::cpu{}, fw::sampler(image, mode, -1), out,
                        {.halo = halo, .budget = budget}, read_around);
    }
  }
}

#ifndef WITHOUT_KERNELS
TEST_CASE("an array of a band's executor may outlive the job <gpu>") {
  exact_resource memory;
  fw::gpu const ex{nullptr, memory};
  auto out = fw::make_array<int>(fw::cpu{}, {100, 4});
  fw::array1d<int> outside;
  fw::for_each_band(ex, out.shape(), out, {.budget = 4000},
                    [&, kept = fw::array1d<int>{}](fw::gpu on, auto const& /*band*/) mutable {
                      kept = fw::make_array<int>(on, 2);
                      outside = fw::make_array<int>(on, 3, 7);
                    });
  CHECK(memory.live_bytes == 12);
  CHECK(to_vector(ex, outside) == std::vector{7, 7, 7});
  outside = {};
  CHECK(memory.live_bytes == 0);
}

TEST_CASE("pinned sub-views are copied directly, halo and all <gpu>") {
  auto in = fw::make_pinned_array<u8>({203, 100});
  auto out = fw::make_pinned_array<u32>({203, 100});
  auto expected = fw::make_array<u32>(fw::cpu{}, {203, 100});
  fw::tabulate(fw::cpu{}, in,
               [](index_t row, index_t col) { return static_cast<u8>(row * 7 + col * col); });
  fw::rect const part{1, 3, 200, 91};
  for (fw::border const mode : all_borders) {
    auto const src = fw::sampler(in.sub(part), mode);
    fw::for_each_band(fw::gpu{}, src, out.sub(part),
                      {.halo = 2, .budget = 200'000, .devices = {0, 0}}, run_corners);
    fw::stencil<2>(fw::cpu{}, src, expected.sub(part), corners{});
    CHECK(to_vector(fw::cpu{}, out) == to_vector(fw::cpu{}, expected));
  }
}

TEST_CASE("the function's own arrays count against the budget, and nothing leaks <gpu>") {
  constexpr index_t budget = 100'000;
  for (index_t const rows : {500, 5000}) {
    for (auto const& devices : {std::vector{0}, {0, 0}}) {
      exact_resource memory;
      auto const run = [&](index_t share) {
        fw::for_each_band<index_t>(
            fw::gpu{nullptr, memory}, fw::shape2{rows, 20},
            [](auto /*rows*/, fw::rect /*place*/) {}, {.budget = budget, .devices = devices},
            [&](fw::gpu ex, auto const& /*band*/) {
              (void)fw::make_array<u8>(ex, budget * share / 100);
            });
      };
      run(37);
      CHECK(memory.peak_bytes > budget / 2);
      CHECK_THROWS_WITH_AS(run(99), doctest::Contains("the budget has"), fw::out_of_memory);
      CHECK(memory.peak_bytes <= budget);
      CHECK(memory.live_bytes == 0);
    }
  }
}

TEST_CASE(
    "the driver sees no more than the budget in use, at ten times the image too <gpu> [large]") {
  constexpr index_t budget = 256 << 20;
  // Other processes share the device, so ask the pools rather than cudaMemGetInfo.
  auto const pools = {fw::detail::pool_for("test", 0, fw::detail::memory_use::array),
                      fw::detail::pool_for("test", 0, fw::detail::memory_use::scratch)};
  for (index_t const rows : {8192, 81920}) {
    fw::for_each_band<index_t>(
        fw::gpu{}, fw::shape2{rows, 8192}, [](auto /*rows*/, fw::rect /*place*/) {},
        {.budget = budget},
        [](fw::gpu ex, auto const& band) {
          auto spare = fw::make_array<index_t>(ex, band.out.shape());
          fw::copy(ex, spare, band.out);
        });
    u64 most = 0;
    for (cudaMemPool_t pool : pools) {
      u64 reserved = 0;
      fw::check(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrReservedMemHigh, &reserved));
      most += reserved;
    }
    MESSAGE(rows, " rows: at most ", most >> 20U, " MiB");
    CHECK(most > 0);
    CHECK(most <= budget);
  }
}
#endif

}  // namespace bands_bands_suite
