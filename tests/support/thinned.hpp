#pragma once

#include <algorithm>
#include <vector>

#include "support/testing.hpp"

/// All of `inputs`; or with FURROW_THIN=n every nth, and at least one. That is for the few sweeps
/// that would take a sanitizer many minutes.
template <class T>
std::vector<T> thinned(std::vector<T> const& inputs) {
  auto const step = std::max<std::size_t>(setting_or("FURROW_THIN", 1), 1);
  std::vector<T> kept;
  for (std::size_t i = std::min(step, inputs.size()) / 2; i < inputs.size(); i += step) {
    kept.push_back(inputs[i]);
  }
  return kept;
}
