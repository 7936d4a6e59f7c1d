// view3d and array3d: what they reach, what they refuse, and what their shapes leave as it was.
#include <furrow/array.cuh>
#include <furrow/stencil.cuh>
#include <utility>
#include <vector>

#include "volume/functions.hpp"
#include "volume/solid.hpp"

namespace volume_views_suite {
namespace {

using volume = fw::view3d<int, fw::host>;
using fw::pitch_bytes;

}  // namespace

TEST_CASE("a view3d finds its elements, layers and parts by both pitches") {
  int items[200] = {};
  volume const pitched{items, {3, 4, 5}, pitch_bytes{28}, pitch_bytes{200}};
  CHECK(&pitched(2, 3, 4) == items + 100 + 21 + 4);
  CHECK(&pitched[{1, 2, 3}] == items + 50 + 14 + 3);
  CHECK(&pitched.layer(2)(3, 4) == &pitched(2, 3, 4));
  CHECK(pitched.layer(1).shape() == fw::shape2{4, 5});
  CHECK(pitched.size() == 60);

  fw::view3d<int const, fw::host> const part = pitched.sub({1, 1, 2, 2, 3, 3});
  CHECK(part.shape() == fw::shape3{2, 3, 3});
  CHECK(&part(1, 2, 2) == &pitched(2, 3, 4));
  CHECK(pitched.sub({3, 0, 0, 0, 4, 5}).empty());

  CHECK(&volume{items, {3, 4, 5}}(2, 3, 4) == items + 59);
  CHECK(&fw::view1d<int, fw::host>{items, 60}.reshape({3, 4, 5})(1, 2, 3) == items + 33);
  // The last row of a layer needs no padding.
  CHECK(&volume{items, {2, 2, 2}, pitch_bytes{16}, pitch_bytes{24}}(1, 0, 0) == items + 6);
}

TEST_CASE("a view3d refuses pitches, shapes and parts that cannot be") {
  int items[200] = {};
  auto const wrap = [&](fw::shape3 shape, index_t rows_apart, index_t layers_apart) {
    return volume{items, shape, pitch_bytes{rows_apart}, pitch_bytes{layers_apart}};
  };
  CHECK_REFUSED("the row pitch comes first", wrap({3, 4, 5}, 80, 20));
  CHECK_REFUSED("layer pitch is 76 bytes, but a layer of 4 rows, 20 bytes apart, takes 80",
                wrap({3, 4, 5}, 20, 76));
  CHECK_REFUSED("row pitch is 5 bytes, but a row of 5 elements takes 20", wrap({3, 4, 5}, 5, 80));
  CHECK_REFUSED("row pitch is 22 bytes, but must be a multiple", wrap({3, 4, 5}, 22, 100));
  CHECK_REFUSED("layer pitch is 82 bytes, but must be a multiple", wrap({3, 4, 5}, 20, 82));
  CHECK_REFUSED("layer pitch is -80", wrap({3, 4, 5}, 20, -80));
  CHECK_REFUSED("overflows", wrap({1 << 30, 4, 5}, 20, index_t{1} << 40));
  CHECK_REFUSED("3x-4x5 (layers x rows x cols), but cannot be negative", volume(items, {3, -4, 5}));
  CHECK_REFUSED("more elements than 64 bits", volume(items, {1 << 30, 1 << 30, 1 << 30}));
  CHECK_REFUSED("overflows", volume(items, {1 << 21, 1 << 21, 1 << 20}));
  CHECK_REFUSED("is null", volume(nullptr, {1, 1, 1}));
  CHECK(volume(nullptr, {0, 4, 5}).empty());

  volume const dense{items, {3, 4, 5}};
  CHECK_REFUSED("layer 3 is outside a view of 3x4x5", dense.layer(3));
  CHECK_REFUSED("2x1x1 elements from (layer 2, row 0, col 0) do not lie in a view of 3x4x5",
                dense.sub({2, 0, 0, 2, 1, 1}));
  CHECK_REFUSED("do not lie", dense.sub({0, 0, 1, 1, 1, 5}));
  fw::view1d<int, fw::host> const line{items, 60};
  CHECK_REFUSED("3x4x6 (layers x rows x cols) does not have the view's 60",
                line.reshape({3, 4, 6}));
  CHECK_REFUSED("does not have", line.reshape({-3, -4, 5}));
  CHECK_REFUSED("does not have", line.reshape({(index_t{1} << 62) + 3, 4, 5}));
  CHECK_REFUSED("more elements than 64 bits",
                fw::make_array<u8>(fw::cpu{}, {1 << 30, 1 << 30, 1 << 30}));
  CHECK_REFUSED("overflows", fw::make_array<int>(fw::cpu{}, {1 << 21, 1 << 21, 1 << 20}));
}

TEST_CASE("an array3d has aligned rows, its initial value, and the accessors of its view") {
  auto voxels = fw::make_array<int>(fw::cpu{}, {3, 4, 33}, 7);
  CHECK(voxels.pitch() == pitch_bytes{256});
  CHECK(voxels.layer_pitch() == pitch_bytes{1024});
  voxels(2, 3, 32) = 8;
  CHECK(std::as_const(voxels)[{2, 3, 32}] == 8);
  CHECK(voxels.layer(2)(3, 31) == 7);
  CHECK(voxels.sub({1, 1, 1, 2, 3, 32})(1, 2, 31) == 8);
  CHECK(fw::download(fw::cpu{}, voxels).layer_pitch() == pitch_bytes{4 * 33 * 4});
  CHECK(fw::make_array<int>(fw::cpu{}, {2, 2, 2})(1, 1, 1) == 0);
  CHECK(fw::make_array<int>(fw::cpu{}, {0, 2, 3}).shape() == fw::shape3{0, 2, 3});
}

TEST_CASE("sub-volumes may lie side by side, but may not overlap or differ in shape") {
  fw::cpu const ex;
  auto voxels = fw::make_array<int>(ex, {6, 6, 6});
  auto const at = [&](index_t l, index_t r, index_t c) { return voxels.sub({l, r, c, 3, 3, 3}); };
  fw::fill(ex, at(0, 0, 0), 1);
  fw::copy(ex, at(0, 0, 0), at(0, 0, 3));
  fw::copy(ex, at(0, 0, 3), at(1, 3, 2));
  fw::copy(ex, at(1, 3, 2), at(1, 3, 2));
  CHECK(voxels(3, 5, 4) == 1);

  CHECK_REFUSED("'to' overlaps 'from'", fw::copy(ex, at(0, 0, 0), at(2, 2, 2)));
  CHECK_REFUSED("'to' overlaps 'from'", fw::copy(ex, at(1, 0, 0), at(0, 0, 0)));
  CHECK_REFUSED("overlap each other",
                fw::fill(ex, fw::zip(at(0, 0, 0), at(2, 0, 0)), std::pair{1, 2}));
  CHECK_REFUSED("'out' overlaps 'src'",
                fw::stencil3<1>(ex, fw::sampler(at(0, 0, 0), fw::border::wrap), at(2, 1, 0),
                                hash_volume<1>{}));
  // The same first layer, and then others.
  volume const sparse{voxels.data(), {3, 3, 3}, voxels.pitch(), pitch_bytes{2 * 144}};
  CHECK_REFUSED("very same memory", fw::copy(ex, at(0, 0, 0), sparse));

  CHECK_REFUSED("'to' is 2x3x3 but 'from' is 3x2x3 (layers x rows x cols)",
                fw::copy(ex, voxels.sub({0, 0, 0, 3, 2, 3}), voxels.sub({3, 0, 0, 2, 3, 3})));
  CHECK_REFUSED("is 0x5x3",
                fw::zip(voxels.sub({0, 0, 0, 0, 2, 3}), voxels.sub({0, 0, 0, 0, 5, 3})));
  CHECK_REFUSED(
      "'out' is 3x3x3 but must be 2x3x3",
      fw::stencil<1>(ex, fw::sampler(at(0, 0, 0), fw::border::wrap).region({1, 0, 0, 2, 3, 3}),
                     at(3, 3, 3), hash_layer<1>{}));
  CHECK_REFUSED("from (layer 2, row 0, col 0) do not lie in an image of 3x3x3",
                fw::sampler(at(0, 0, 0), fw::border::wrap).region({2, 0, 0, 2, 3, 3}));
}

}  // namespace volume_views_suite
