// Pixels for the filters' tests, and their channels.
#pragma once

#include <vector_types.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "filter/compiled.hpp"
#include "stencil/scene.hpp"
#include "support/cuda.hpp"

template <class T>
constexpr int channels_of = std::is_arithmetic_v<T> ? 1 : 3;

template <class T>
double channel(T const& pixel, int c) {
  if constexpr (std::is_arithmetic_v<T>) {
    return static_cast<double>(pixel);
  } else {
    return c == 0 ? pixel.x : c == 1 ? pixel.y : pixel.z;
  }
}

/// The pixel whose channel c is nearest to value(c).
template <class T, class Value>
T pixel_from(Value value) {
  if constexpr (std::is_floating_point_v<T>) {
    return static_cast<T>(value(0));
  } else if constexpr (std::is_integral_v<T>) {
    using limits = std::numeric_limits<T>;
    return static_cast<T>(
        std::clamp<double>(std::nearbyint(value(0)), limits::lowest(), limits::max()));
  } else {
    auto const at = [&](int c) {
      return pixel_from<decltype(T::x)>([&](int /*only*/) { return value(c); });
    };
    return {at(0), at(1), at(2)};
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
  return {{{2, 3}, fw::border::mirror},
          {{9, 70}, fw::border::constant, 1},
          {{70, 19}, fw::border::wrap, 0, {3, 2, 66, 16}},
          {{0, 4}, fw::border::clamp}};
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
