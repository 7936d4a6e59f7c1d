// The element types and layouts that the elementwise workloads cover.
#pragma once

#include <string>

#include "support/elements.cuh"
#include "support/workload.cuh"

namespace bench {

/// A gibibyte of T in the given layout.
template <class T, layout Layout>
struct items {
  using type = T;
  static constexpr extent shape = gibibyte_of<T>(Layout);
};

/// Adds run(t, items) as `family/T/dense` and `family/T/pitched`, for each T.
template <class... T, class Run>
void add_layouts(std::string const& family, Run run) {
  auto const add_one = [&](std::string const& name, auto which) {
    add(family + "/" + name, [=](trial& t) { run(t, which); });
  };
  ((add_one(name_of<T>() + "/dense", items<T, layout::dense>{}),
    add_one(name_of<T>() + "/pitched", items<T, layout::pitched>{})),
   ...);
}

/// The same for elements of 1, 2, 3, 4, 8 and 12 bytes.
template <class Run>
void add_element_sizes(std::string const& family, Run run) {
  add_layouts<u8, u16, u8x3, f32, u64, u32x3>(family, run);
}

}  // namespace bench
