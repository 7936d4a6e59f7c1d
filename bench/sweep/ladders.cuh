// Every filter on a 4K frame, along a ladder of sizes. report.py looks for cliffs among them.
#pragma once

#include <sstream>

#include "filter/wide.cuh"
#include "support/workload.cuh"

namespace bench {

/// Adds `sweep/frame/filter/T/size`. A size is a sigma, a disk's radius or a square's side.
template <class T>
void add_ladders() {
  using filters = wide_filters<T>;
  auto const name = [](char const* filter, double size) {
    std::ostringstream text;
    text << "sweep/frame/" << filter << '/' << name_of<T>() << '/' << size;
    return text.str();
  };
  auto const climb = [&]<class Size>(char const* filter, std::initializer_list<Size> sizes,
                                     void (*run)(trial&, extent, Size)) {
    for (Size const size : sizes) add(name(filter, size), [=](trial& t) { run(t, uhd, size); });
  };
  // Close to each place where another kernel takes over, and with twice most sizes.
  climb("gaussian", {0.5, 0.6, 1.0, 1.2, 2.0, 3.0, 6.0, 11.5, 12.0, 25.0, 50.0, 100.0},
        filters::gaussian);
  climb("disk", {1, 2, 4, 8, 9, 16, 25, 50}, filters::template erode_by_disk<fw::footprint>);
  climb("box", {3, 5, 7, 9, 13, 101}, filters::erode_by_box);
  climb("box_mean", {3, 15, 101}, filters::box_mean);
  climb("correlate", {3, 5, 7, 9, 15}, filters::correlate);
  add(name("median", 3), [](trial& t) { filters::template median<1>(t, uhd); });
  add(name("median", 5), [](trial& t) { filters::template median<2>(t, uhd); });
  add(name("median", 7), [](trial& t) { filters::template median<3>(t, uhd); });
  add(name("lbp", 3), [](trial& t) { filters::lbp(t, uhd); });
}

}  // namespace bench
