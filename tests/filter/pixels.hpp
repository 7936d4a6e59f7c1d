// Pixels for the filters' tests, and their channels.
#pragma once

#include <vector_types.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "filter/compiled.hpp"
#include "stencil/scene.hpp"
#include "support/cuda.hpp"
#include "support/thinned.hpp"

template <class T>
concept vector_pixel = requires(T pixel) { pixel.z; };

template <class T>
double channel(T const& pixel, int c) {
  if constexpr (requires { pixel.w; }) {
    if (c == 3) return pixel.w;
  }
  if constexpr (vector_pixel<T>) {
    return c == 0 ? pixel.x : c == 1 ? pixel.y : pixel.z;
  } else if constexpr (std::is_class_v<T>) {
    return static_cast<float>(pixel);
  } else {
    return static_cast<double>(pixel);
  }
}

/// The pixel whose channel c is nearest to value(c).
template <class T, class Value>
T pixel_from(Value value) {
  if constexpr (std::is_integral_v<T>) {
    using limits = std::numeric_limits<T>;
    return static_cast<T>(
        std::clamp<double>(std::nearbyint(value(0)), limits::lowest(), limits::max()));
  } else if constexpr (vector_pixel<T>) {
    auto const at = [&](int c) {
      return pixel_from<decltype(T::x)>([&](int /*only*/) { return value(c); });
    };
    if constexpr (requires { T::w; }) {
      return {at(0), at(1), at(2), at(3)};
    } else {
      return {at(0), at(1), at(2)};
    }
  } else {
    return static_cast<T>(value(0));
  }
}

/// Draws pixels whose channels are whole numbers from `low` to `high`.
template <class T>
auto whole_numbers(int low, int high) {
  return [=](auto& memory) {
    return pixel_from<T>(
        [&](int /*c*/) { return static_cast<double>(low + memory.draw(high - low + 1)); });
  };
}

/// Draws small whole numbers, and now and then an infinity.
inline float at_times_infinite(auto& memory) {
  return memory.draw(150) == 0 ? INFINITY : static_cast<float>(memory.draw(100));
}

/// Weights of 0 and 1, so that no infinities of both signs meet.
inline std::vector<float> sparse_weights(index_t count, unsigned seed = 1) {
  std::mt19937 random(seed);
  std::vector<float> weights(as_size(count));
  for (int i = 0; i < 5; ++i) weights[random() % weights.size()] = 1;
  weights[0] = 0;
  return weights;
}

inline std::vector<setting> few_settings() {
  return thinned<setting>({{{2, 3}, fw::border::mirror},
                           {{9, 70}, fw::border::constant, 1},
                           {{70, 19}, fw::border::wrap, 0, {3, 2, 66, 16}},
                           {{0, 4}, fw::border::clamp}});
}

/// Several of a wide filter's tiles along each axis, with every border, and a region in the middle.
inline std::vector<setting> wide_settings() {
  using enum fw::border;
  return thinned<setting>({{{3, 2}, symmetric},
                           {{150, 9}, constant, 1, {0, 0, 150, 9}, mirror},
                           {{11, 300}, clamp, 3, {0, 0, 11, 300}, constant},
                           {{140, 135}, wrap},
                           {{90, 420}, mirror, 0, {40, 130, 9, 150}, symmetric}});
}

/// Images with tiles that touch no edge, and so load in ways of their own: aligned, and not.
inline std::vector<setting> inner_settings() {
  return {{{135, 290}, fw::border::clamp}, {{135, 290}, fw::border::constant, 1}};
}

template <class T>
auto any_values() {
  if constexpr (std::is_signed_v<T>) return whole_numbers<T>(-30'000, 30'000);
  return whole_numbers<T>(0, sizeof(T) == 2 ? 65'535 : 255);
}

/// The result of filter(sampler, out) on a small image, row by row.
template <class Out, class Ex, class T, class Filter>
std::vector<Out> filtered(Ex ex, std::vector<T> const& pixels, index_t rows, fw::border mode,
                          Filter filter) {
  auto const line = fw::upload(ex, pixels);
  auto const image = line.reshape({rows, line.size() / rows});
  auto out = fw::make_array<Out>(ex, image.shape());
  filter(fw::sampler(image, mode), out.view());
  return to_vector(ex, out);
}

/// The reference of correlate. `weights` has `shape`, row by row.
template <class Out, class Weight>
auto weighted_by(std::vector<Weight> const& weights, fw::shape2 shape) {
  return [=](auto read, fw::index2 /*at*/) {
    return pixel_from<Out>([&](int c) {
      double sum = 0;
      for (index_t i = 0; i < shape.rows * shape.cols; ++i) {
        if (weights[as_size(i)] == 0) continue;
        sum += weights[as_size(i)] *
               channel(read(i / shape.cols - shape.rows / 2, i % shape.cols - shape.cols / 2), c);
      }
      return sum;
    });
  };
}

/// Eighths from -1/2 to 5/8, whose sums over small whole numbers are exact in any order.
inline std::vector<float> exact_weights(index_t count, unsigned seed = 1) {
  std::mt19937 random(seed);
  std::vector<float> weights(as_size(count));
  for (float& weight : weights)
    weight = static_cast<float>(static_cast<int>(random() % 10) - 4) / 8;
  return weights;
}

inline std::vector<float> product_of(std::vector<float> const& down,
                                     std::vector<float> const& across) {
  std::vector<float> product;
  for (float const a : down) {
    for (float const b : across) product.push_back(a * b);
  }
  return product;
}

using offsets = std::vector<fw::index2>;

/// Those of `bounds` for which has(row, col) holds.
template <class Has>
offsets offsets_where(fw::rect bounds, Has has) {
  offsets all;
  for (index_t row = bounds.row; row < bounds.row + bounds.rows; ++row) {
    for (index_t col = bounds.col; col < bounds.col + bounds.cols; ++col) {
      if (has(row, col)) all.emplace_back(row, col);
    }
  }
  return all;
}

/// Those of a box that is anchored at size / 2.
inline offsets box_offsets(fw::shape2 box) {
  return offsets_where({-(box.rows / 2), -(box.cols / 2), box.rows, box.cols},
                       [](index_t /*row*/, index_t /*col*/) { return true; });
}

inline offsets disk_offsets(index_t r) {
  return offsets_where({-r, -r, 2 * r + 1, 2 * r + 1},
                       [=](index_t row, index_t col) { return row * row + col * col <= r * r; });
}

/// The reference of the ranks: element `rank` of the sorted pixels at `taps`.
template <class Out>
auto ranked(offsets const& taps, index_t rank) {
  return [=, values = std::vector<double>(taps.size())](auto read, fw::index2 /*at*/) mutable {
    return pixel_from<Out>([&](int c) {
      for (std::size_t k = 0; k < taps.size(); ++k) {
        values[k] = channel(read(taps[k].row, taps[k].col), c);
      }
      if (rank == 0) return std::ranges::min(values);
      if (rank == std::ssize(taps) - 1) return std::ranges::max(values);
      std::nth_element(values.begin(), values.begin() + rank, values.end());
      return values[as_size(rank)];
    });
  };
}

/// The reference of box_mean.
template <class Out>
auto mean_of(fw::shape2 box) {
  return [taps = box_offsets(box)](auto read, fw::index2 /*at*/) {
    return pixel_from<Out>([&](int c) {
      double sum = 0;
      for (fw::index2 const tap : taps) sum += channel(read(tap.row, tap.col), c);
      return sum / static_cast<double>(taps.size());
    });
  };
}
