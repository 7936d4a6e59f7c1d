#include <array>
#include <furrow/view.hpp>
#include <numeric>
#include <span>
#include <vector>

#include "support/testing.hpp"

namespace view_view_suite {
namespace {

template <class T>
using line = fw::view1d<T, fw::host>;
template <class T>
using image = fw::view2d<T, fw::host>;

static_assert(std::is_trivially_copyable_v<fw::view1d<int>> && sizeof(fw::view1d<int>) == 16);
static_assert(std::is_trivially_copyable_v<fw::view2d<int>> && sizeof(fw::view2d<int>) == 32);
static_assert(std::is_convertible_v<image<int>, image<int const>> &&
              !std::is_convertible_v<image<int const>, image<int>>);
static_assert(std::is_convertible_v<line<int>, line<int const>> &&
              !std::is_convertible_v<line<int>, fw::view1d<int>>);

}  // namespace

TEST_CASE("a negative pitch is refused as such") {
  int items[8] = {};
  fw::pitch_bytes const back{-16};
  CHECK_REFUSED("is -16 bytes, but cannot be negative",
                fw::view2d<int, fw::host>(items + 4, {2, 4}, back));
  CHECK_REFUSED("is -16 bytes, but cannot be negative",
                fw::view3d<int, fw::host>(items + 4, {2, 1, 4}, fw::pitch_bytes{16}, back));
}

TEST_CASE("a 1D view indexes, iterates, narrows and reshapes") {
  std::array data{0, 1, 2, 3, 4, 5};
  line<int> const all{data.data(), data.size()};
  CHECK(all[5U] == 5);
  CHECK(std::accumulate(all.begin(), all.end(), 0) == 15);
  CHECK(all.sub(2, 3)[0] == 2);
  CHECK(all.sub(2, 3).size() == 3);
  CHECK(all.reshape({2, 3})(1, 0) == 3);
  CHECK(line<int>{}.reshape({5, 0}).empty());
  CHECK_REFUSED("does not have the view's 6 elements", all.reshape({2, 2}));
  CHECK_REFUSED("-2x-3", all.reshape({-2, -3}));
}

TEST_CASE("a 2D view steps by its pitch, in bytes") {
  std::vector<float> data(3 * 128);
  std::iota(data.begin(), data.end(), 0.F);
  using triple = std::array<float, 3>;  // whose size does not divide the pitch
  image<triple> const all{reinterpret_cast<triple*>(data.data()), {3, 40}, fw::pitch_bytes{512}};
  CHECK(all(2, 1)[0] == 259);
  CHECK(all[{1, 0}][2] == 130);
  CHECK(all.row(1)[2][0] == 134);
  CHECK(all.size() == 120);
  auto const part = all.sub({1, 2, 2, 5});
  CHECK(part(1, 1)[0] == 265);
  CHECK(part.shape() == fw::shape2{2, 5});
  CHECK(part.pitch().count() == 512);
}

TEST_CASE("a sub-view lies inside its view, and may be empty at the very end") {
  std::array<int, 12> data{};
  line<int> const flat{data.data(), 12};
  CHECK(flat.sub(12, 0).empty());
  for (auto const& [first, count] : std::vector<std::array<index_t, 2>>{
           {13, 0}, {10, 3}, {-1, 2}, {2, -1}, {1, INT64_MAX}, {INT64_MAX, INT64_MAX}}) {
    CHECK_REFUSED("do not lie in a view of size 12", flat.sub(first, count));
  }
  auto const grid = flat.reshape({3, 4});
  CHECK(grid.sub({3, 4, 0, 0}).empty());
  for (fw::rect const part :
       {fw::rect{0, 0, 4, 3}, {0, 2, 1, 3}, {-1, 0, 1, 1}, {1, 1, -1, 1}, {4, 0, 0, 0}}) {
    CHECK_REFUSED("do not lie in a view of 3x4", grid.sub(part));
  }
  CHECK_REFUSED("row 3 is outside", grid.row(3));
}

TEST_CASE("wrapping a pointer checks it, the pitch and the size") {
  alignas(8) std::array<int, 64> data{};
  int* const p = data.data();
  CHECK_REFUSED("a pitch counts bytes, not elements", image<int>{p, {4, 4}, fw::pitch_bytes{4}});
  CHECK_REFUSED("multiple of the element type's alignment",
                image<int>{p, {4, 4}, fw::pitch_bytes{18}});
  CHECK_REFUSED("alignment of 8", line<u64>{reinterpret_cast<u64*>(p + 1), 2});
  CHECK_REFUSED("null", line<int>{nullptr, 1});
  CHECK_REFUSED("negative", line<int>{p, -1});
  CHECK_REFUSED("negative", image<int>{p, {2, -1}});
  CHECK_REFUSED("overflows", line<int>{p, INT64_MAX / 2});
  CHECK_REFUSED("more elements than 64 bits", image<int>{p, {1LL << 32, 1LL << 32}});
  CHECK_REFUSED("overflows", image<int>{p, {1LL << 31, 1LL << 31}});
  CHECK_REFUSED("overflows", image<int>{p, {1LL << 40, 1}, fw::pitch_bytes{1LL << 40}});
  CHECK(image<int>{nullptr, {0, 5}}.empty());
  CHECK(image<int>{p, {65536, 65536}}.size() == 1LL << 32);
}

TEST_CASE("a device view needs memory that the GPU can reach <gpu>") {
  std::vector<int> pageable(16);
  CHECK_REFUSED("the GPU cannot reach this pointer", fw::view1d<int>{pageable.data(), 16});
  CHECK_REFUSED("the GPU cannot reach this pointer", fw::view2d<int>{pageable.data(), {4, 4}});

  void* on_device = nullptr;
  void* pinned = nullptr;
  void* managed = nullptr;
  fw::check(cudaMalloc(&on_device, 64));
  fw::check(cudaMallocHost(&pinned, 64));
  fw::check(cudaMallocManaged(&managed, 64));
  for (void* const reachable : {on_device, pinned, managed}) {
    CHECK(fw::view2d<int>{static_cast<int*>(reachable), {4, 4}}.size() == 16);
  }
  CHECK_REFUSED("larger than its allocation",
                fw::view1d<int>{static_cast<int*>(on_device), 1LL << 44});
  fw::check(cudaFree(on_device));
  fw::check(cudaFreeHost(pinned));
  fw::check(cudaFree(managed));
}

TEST_CASE("zip takes containers of one size, and comes apart again") {
  std::vector<int> numbers{1, 2, 3};
  std::array<float, 3> const weights{};
  char letters[] = {'a', 'b', 'c'};
  auto const zipped = fw::zip(numbers, std::span{weights}, letters);
  auto const [a, b, c] = zipped;
  CHECK(zipped.size() == 3);
  CHECK(a.data() == numbers.data());
  CHECK(b.data() == weights.data());
  CHECK(c[2] == 'c');
  CHECK_REFUSED("has 2 elements but", fw::zip(numbers, a.sub(0, 2)));
}

TEST_CASE("counted takes a total of one element") {
  std::vector<int> items(4);
  std::vector<index_t> totals(2);
  CHECK_REFUSED("'total' has 2 elements", fw::counted(items, totals));
}

}  // namespace view_view_suite
