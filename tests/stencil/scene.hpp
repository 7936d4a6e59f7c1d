// An image and a stencil's output in an arena, and the list of cases that every stencil must pass.
#pragma once

#include <furrow/expr/sampler.hpp>

#include "stencil/reference.hpp"

struct setting {
  fw::shape2 shape;
  fw::border mode;
  index_t skew = 0;  // misaligns the images and their pitches, in units of a pixel's alignment
  fw::rect part{0, 0, shape.rows, shape.cols};
  fw::border col_mode = mode;

  [[nodiscard]] fw::borders modes() const { return {.rows = mode, .cols = col_mode}; }
};

/// Every border on tiny images, then a few settings each for edges of tiles, inner tiles, odd
/// pitches, regions and a border for each axis.
inline std::vector<setting> usual_settings() {
  using enum fw::border;
  std::vector<setting> all;
  for (fw::border const mode : all_borders) {
    all.push_back({{1, 1}, mode});
    all.push_back({{2, 3}, mode, 1});
    all.push_back({{11, 21}, mode, static_cast<index_t>(mode)});
  }
  all.insert(all.end(), {{{63, 255}, constant},
                         {{64, 256}, wrap, 3},
                         {{65, 257}, symmetric},
                         {{137, 533}, mirror},
                         {{300, 1}, clamp},
                         {{1, 700}, mirror, 2},
                         {{80, 300}, clamp, 0, {9, 16, 66, 270}},
                         {{30, 90}, wrap, 0, {0, 7, 29, 83}},
                         {{12, 20}, constant, 0, {0, 0, 12, 20}, wrap},
                         {{70, 140}, mirror, 1, {0, 0, 70, 140}, constant},
                         {{5, 5}, clamp, 0, {5, 2, 0, 3}},
                         {{0, 5}, clamp}});
  return all;
}

template <class Ex, class T, class Out = T>
struct scene {
  using space = typename Ex::space;

  /// The pixels are draw(memory), or else random bits.
  template <class... Draw>
  explicit scene(setting const& chosen, Draw... draw)
      : how(chosen),
        memory((how.shape.rows + 4) * (how.shape.cols + 16) *
               (bytes_of<T> + 2 * bytes_of<Out>)+1024),
        image(place<T>(how.shape, how.skew)),
        out(place<Out>({how.part.rows, how.part.cols}, how.skew * 3 % 16)),
        outside(memory.template items<T>(1)) {
    for (index_t i = 0; i < image.view.size(); ++i) (image.set(i, draw(memory)), ...);
    (outside.set(0, draw(memory)), ...);
    memory.publish();
  }

  template <class X>
  placed<X, space> place(fw::shape2 shape, index_t skew) {
    index_t const offset = skew * index_t{alignof(X)};
    return memory.template rows<X>(shape, offset,
                                   skew == 0 ? (16 - shape.cols * bytes_of<X> % 16) % 16 : offset);
  }

  [[nodiscard]] auto source() const {
    return fw::sampler(image.view, how.modes(), outside[0]).region(how.part);
  }

  /// Sets `to` in the mirror to expected(read, position), where read(drow, dcol) gives a neighbour.
  template <class X, class Expected>
  void predict(placed<X, space> const& to, Expected expected) const {
    for (index_t i = 0; i < to.view.size(); ++i) {
      fw::index2 const at{how.part.row + i / how.part.cols, how.part.col + i % how.part.cols};
      auto const read = [&](index_t drow, index_t dcol) {
        return read_bordered(image, at.row + drow, at.col + dcol, how.modes(), outside[0]);
      };
      to.set(i, expected(read, at));
    }
  }

  /// Ends the test case unless `out` is as predicted, and nothing else has changed.
  template <class Expected>
  void require(Expected expected) const {
    predict(out, expected);
    INFO(sizeof(T), "-byte pixels, ", how.shape.rows, "x", how.shape.cols, ", border ",
         static_cast<int>(how.mode), ", skew ", how.skew);
    REQUIRE_MIRRORED(memory);
  }

  setting how;
  arena<Ex> memory;
  placed<T, space> image;
  placed<Out, space> out;
  placed<T, space> outside;
};
