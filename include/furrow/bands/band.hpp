#pragma once

#include <furrow/stencil/sampler.hpp>
#include <furrow/view/view2d.hpp>
#include <vector>

namespace furrow {

struct band_options {
  /// How many rows above and below its own a band reads.
  index_t halo = 0;
  /// The most bytes to use of each device's memory, or with `cpu` of the host's. 0 means three
  /// quarters of what is free on the device, or 1 GiB.
  index_t budget = 0;
  /// The devices that take bands in turn. None means the executor's. `cpu` ignores them.
  std::vector<int> devices{};
};

/// Whole rows of a job, in `Space`. Valid during the call that receives it.
template <class In, class Out, class Space = device>
struct band {
  rect place;                  ///< of `out`, in the whole output
  view2d<Out, Space> out;      ///< zeroed
  view2d<In const, Space> in;  ///< the same rows of the input
  /// `in` for a stencil, which then gives what it would on the whole image. It is
  /// sampler(with_halo, the input's border).region(inner), and refuses to reach beyond the halo.
  /// Reading a row beyond it directly stops a checked build.
  sampler<In, Space> src;
  /// `in` and its halo. That ends at the image's edges, except under border::wrap.
  view2d<In const, Space> with_halo;
  rect inner;  ///< of `in`, in `with_halo`
};

/// A band of a job without input.
template <class Out, class Space>
struct band<void, Out, Space> {
  rect place;
  view2d<Out, Space> out;
};

}  // namespace furrow
