// Makes the mistake in a kernel that its argument names. test_stops.py checks what the user sees.
#include <algorithm>
#include <cstdio>
#include <cuda/std/functional>
#include <furrow/array.cuh>
#include <furrow/device.cuh>
#include <string_view>

namespace {

enum class mistake : std::uint8_t {
  none,
  tile,
  window,
  shape,
  zip,
  overlap,
  interleaved,
  cuboids,
  room,
  rejected,
  index,
  positions,
  fill,
  enumerator,
  init,
  total,
  scan,
  constant,
  appender,
  total_in_items,
  local_array,
  local_tile,
};

constexpr std::string_view names[] = {
    "none",        "tile",           "window",      "shape",      "zip",   "overlap",
    "interleaved", "cuboids",        "room",        "rejected",   "index", "positions",
    "fill",        "enumerator",     "init",        "total",      "scan",  "constant",
    "appender",    "total-in-items", "local-array", "local-tile",
};

enum level : std::uint16_t { brightest = 255, beyond = 256 };

// Each call goes to its very limit, and the chosen one a step beyond.
__global__ void use_limits(mistake chosen, fw::view2d<int> image, fw::view1d<std::uint8_t> bytes,
                           fw::view1d<fw::index_t> totals) {
  __shared__ fw::halo_tile<int, 4, 8, 2> tile;
  auto const off = [&](mistake kind) { return chosen == kind ? 1 : 0; };
  auto const always = [](int /*item*/) { return true; };
  auto const never = [](int /*item*/) { return false; };
  cuda::std::plus<> const plus;
  fw::block const all;
  fw::view1d<int> const a = image.row(0);
  fw::view1d<int> const b = image.row(1);

  tile.load(fw::sampler(image, fw::border::clamp), {0, 0});
  a[0] =
      tile(5 + off(mistake::tile), -2) + fw::window_at<1>(tile, 0, 8 + off(mistake::window))(0, 0);
  fw::copy(all, a.sub(0, 9), b.sub(0, 9 + off(mistake::shape)));
  (void)fw::zip(a.sub(0, 9), b.sub(0, 9 + off(mistake::zip)));
  fw::copy(all, a.sub(0, 9), a.sub(9 - off(mistake::overlap), 9));
  fw::copy(all, image.sub({0, 0, 2, 9}), image.sub({0, 9 - off(mistake::interleaved), 2, 9}));
  fw::view3d<int> const cube = a.reshape({3, 10, 10});
  fw::copy(all, cube.sub({0, 0, 0, 2, 5, 5}), cube.sub({1, 4, 5 - off(mistake::cuboids), 2, 5, 5}));
  fw::compact(all, a, b.sub(0, a.size() - off(mistake::room)), always);
  fw::split(all, a, a, b.sub(0, a.size() - off(mistake::rejected)), never);
  fw::for_each(all, 256 + off(mistake::index), [](std::uint8_t /*i*/) {});
  fw::where(all, a.sub(0, 256 + off(mistake::positions)), bytes, never);
  fw::fill(all, bytes, 255 + off(mistake::fill));
  fw::fill(all, bytes, chosen == mistake::enumerator ? beyond : brightest);
  fw::exclusive_scan(all, bytes.sub(0, 1), bytes.sub(0, 1), 255 + off(mistake::init), plus);
  fw::fill(all, bytes, 1);
  b[0] = fw::reduce(all, bytes.sub(0, 255 + off(mistake::total)), std::uint8_t{0}, plus);
  fw::inclusive_scan(all, bytes.sub(0, 255 + off(mistake::scan)),
                     bytes.sub(0, 255 + off(mistake::scan)), plus);
  b[1] = fw::sampler(bytes.reshape({1, 300}), fw::border::constant, 255 + off(mistake::constant))(
      -1, 0);
  fw::appender(b, totals.sub(0, 1 + off(mistake::appender))).push(1);
  (void)fw::appender(totals.sub(0, 1 + off(mistake::total_in_items)), totals.sub(1, 1));
  if (chosen == mistake::local_array) {
    int own[4] = {a[0]};
    b[2] = fw::reduce(all, own, 0, plus);
  }
  if (chosen == mistake::local_tile) {
    fw::halo_tile<int, 1, 4, 0> own;
    own.load(fw::sampler(image, fw::border::clamp), {0, 0});
  }
}

}  // namespace

int main(int argc, char** argv) try {
  auto const* const name = std::ranges::find(names, argc == 2 ? argv[1] : "");
  if (name == std::end(names)) return 2;
  fw::gpu const ex;
  auto image = fw::make_array<int>(ex, {2, 300});
  auto bytes = fw::make_array<std::uint8_t>(ex, 300);
  auto totals = fw::make_array<fw::index_t>(ex, 2);
  fw::launch(ex, {.grid = 1, .block = 50}, use_limits, static_cast<mistake>(name - names), image,
             bytes, totals);
  ex.wait();
} catch (std::exception const& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
