// Runs a stencil of a volume on many shapes, spacings, borders and regions.
#pragma once

#include <initializer_list>

#include "support/thinned.hpp"
#include "volume/functions.hpp"
#include "volume/solid.hpp"

template <class Ex, class T>
struct scene3 {
  placed3<T, typename Ex::space> in;
  placed3<T, typename Ex::space> out;  // of the region's shape
  solid<T> const& voxels;
  fw::borders mode;
  T outside;
  fw::cuboid region;

  [[nodiscard]] auto sampler() const { return sampler(in.view); }
  template <class Same>
  [[nodiscard]] auto sampler(Same const& same) const {
    return fw::sampler(same, mode, outside).region(region);
  }

  template <class F>
  [[nodiscard]] solid<T> after(solid<T> const& before, F f) const {
    return applied(before, mode, outside, f);
  }
  /// The output must be the region of `whole`.
  void expect(solid<T> const& whole) const { out.expect(whole.part(region)); }
};

/// Calls check(scene3) under every border of small shapes, and some of large ones. Spacings and
/// regions take turns.
template <class Ex, class T, class Check>
void for_each_scene(std::initializer_list<fw::shape3> shapes, Check check) {
  std::size_t turn = 0;
  for (fw::shape3 const shape : shapes) {
    arena<Ex> memory(2 * room_for<T>(shape));
    for (fw::borders const mode :
         thinned(size_of(shape) < 20'000 ? every_border() : mixed_borders())) {
      spacing const how = turn % 2 == 0 ? spacing::aligned : all_spacings[turn / 2 % 5];
      fw::cuboid const region = ++turn % 3 == 0 ? inside_of(shape) : whole_of(shape);
      INFO(text_of(shape), ", borders ", text_of(mode), ", turn ", turn);
      memory.scramble(turn);
      memory.publish();
      auto const in = place<T>(memory, shape, how);
      auto const out = place<T>(memory, {region.layers, region.rows, region.cols},
                                turn % 7 == 0 ? spacing::odd : how);
      check(scene3<Ex, T>{in, out, in.get(), mode, voxel_of<T>(77), region});
      REQUIRE_MIRRORED(memory);
    }
  }
}
