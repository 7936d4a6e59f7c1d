// Pipelines of users' own stencils that are bound by their instructions.
#include "pipelines/ways.cuh"

namespace bench::pipelines_deep_workloads {
namespace {

template <int Steps>
struct weighed_again {
  template <class Way, class Image>
  auto operator()(Way& way, Image const& image) const {
    auto next = way.template stencil<f32, 2>(clamped(image), weighed<2>{});
    if constexpr (Steps == 1) {
      return next;
    } else {
      return weighed_again<Steps - 1>{}(way, next);
    }
  }
};

void iterated(trial& t, form const& how) {
  auto const in = random_input<f32>(t, how);
  auto const image = image_of(in);
  as_calls calls(t, how.odd);
  weighed_again<8>{}(calls, image);
  auto const out = place<f32>(t, how);
  t.expect(out, calls.last<f32>());
  t.moves(in.bytes() + out.bytes());
  fw::gpu const ex{stream()};
  auto const to = image_of(out);
  t.time("furrow", [&] { fw::iterate<2>(ex, clamped(image), to, 8, weighed<2>{}); });
  t.time_unverified("calls", [&] {
    calls.restart();
    weighed_again<8>{}(calls, image);
  });
}

/// Holds a pixel of a Bayer mosaic below the greatest of its four neighbours of the same colour.
struct without_hot_pixels {
  __device__ u16 operator()(fw::window<u16, 2> w) const {
    return static_cast<u16>(min(w(0, 0), max(max(w(-2, 0), w(2, 0)), max(w(0, -2), w(0, 2)))));
  }
};

/// Bilinear, for RGGB.
struct demosaic {
  __device__ uchar3 operator()(fw::window<u16, 1> w) const {
    auto const own = static_cast<u8>(w(0, 0) >> 8);
    auto const across = static_cast<u8>((w(0, -1) + w(0, 1)) >> 9);
    auto const down = static_cast<u8>((w(-1, 0) + w(1, 0)) >> 9);
    auto const beside = static_cast<u8>((w(0, -1) + w(0, 1) + w(-1, 0) + w(1, 0)) >> 10);
    auto const corners = static_cast<u8>((w(-1, -1) + w(-1, 1) + w(1, -1) + w(1, 1)) >> 10);
    bool const in_red_row = w.index().row % 2 == 0;
    if (w.index().col % 2 == 0)
      return in_red_row ? uchar3{own, beside, corners} : uchar3{down, own, across};
    return in_red_row ? uchar3{across, own, down} : uchar3{corners, beside, own};
  }
};

struct developed {
  template <class Way>
  auto operator()(Way& way, fw::view2d<u16> raw) const {
    auto const clean =
        way.template stencil<u16, 2>(fw::sampler(raw, fw::border::mirror), without_hot_pixels{});
    return way.template stencil<uchar3, 1>(fw::sampler(clean, fw::border::mirror), demosaic{});
  }
};

void add_workloads() {
  add_pictures("eight/chain", time_pipeline<f32, weighed_again<8>>);
  add_pictures("eight/iterate", iterated);
  add_pictures("demosaic", time_pipeline<u16, developed>);
}

registration const workloads{add_workloads};

}  // namespace
}  // namespace bench::pipelines_deep_workloads
