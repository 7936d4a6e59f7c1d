// Chains that nobody has tuned. A seed draws each one's stages, radii, pixel types and fan-out when
// the file compiles. Build with -DFIRST_SEED=n to draw others.
#include <tuple>

#include "pipelines/ways.cuh"

#ifndef FIRST_SEED
#define FIRST_SEED 0
#endif
#ifndef SEEDS
#define SEEDS 24
#endif

namespace bench::pipelines_drawn_workloads {
namespace {

/// A number below `bound` for question `what` about a stage of a chain.
constexpr int draw(int seed, int stage, int what, int bound) {
  u64 z = static_cast<u64>((seed * 16 + stage) * 8 + what + 1) * 0x9E3779B97F4A7C15;
  z = (z ^ z >> 30U) * 0xBF58476D1CE4E5B9;
  z = (z ^ z >> 27U) * 0x94D049BB133111EB;
  return static_cast<int>((z >> 33U) % static_cast<u64>(bound));
}

using pixel_types = std::tuple<u8, u16, f32, f32, double>;

/// Most stages keep the type of the one before. Stage 0 is the image.
constexpr int type_index(int seed, int stage) {
  if (stage != 0 && draw(seed, stage, 0, 4) != 0) return type_index(seed, stage - 1);
  return draw(seed, stage, 1, std::tuple_size_v<pixel_types>);
}

template <int Seed, int Stage>
using pixel = std::tuple_element_t<static_cast<std::size_t>(type_index(Seed, Stage)), pixel_types>;

template <class T>
using real = std::conditional_t<std::is_same_v<T, double>, double, f32>;

template <class Out, int R>
struct dense {
  template <class T>
  __device__ Out operator()(fw::window<T, R> w) const {
    std::conditional_t<std::is_integral_v<T>, int, T> sum = 0;
#pragma unroll
    for (int k = 0; k < (2 * R + 1) * (2 * R + 1); ++k) {
      auto const pixel = w(k / (2 * R + 1) - R, k % (2 * R + 1) - R);
      if constexpr (std::is_integral_v<T>) {
        sum += (1 + k % 3) * pixel;
      } else {
        sum = fma(static_cast<T>(k + 2), pixel, sum);
      }
    }
    return fw::saturate<Out>(sum / (std::is_integral_v<T> ? 8 << R : 64 << 2 * R));
  }
};

template <class Out, int R>
struct cross {
  template <class T>
  __device__ Out operator()(fw::window<T, R> w) const {
    return fw::saturate<Out>((w(-R, 0) + w(R, 0) + w(0, -R) + w(0, R)) / 4);
  }
};

/// An edge-preserving mean, with an exponential for each tap.
template <class Out>
struct bilateral {
  template <class T>
  __device__ Out operator()(fw::window<T, 1> w) const {
    f32 sum = 0;
    f32 total = 0;
#pragma unroll
    for (int k = 0; k < 9; ++k) {
      auto const pixel = static_cast<f32>(w(k / 3 - 1, k % 3 - 1));
      f32 const weight = __expf(fabsf(pixel - static_cast<f32>(w(0, 0))) / -64);
      sum = fmaf(weight, pixel, sum);
      total = __fadd_rn(total, weight);
    }
    return fw::saturate<Out>(sum / total);
  }
};

template <class Out>
struct toned {
  template <class T>
  __device__ Out operator()(T x) const {
    return fw::saturate<Out>(8 * sqrt(fabs(static_cast<real<T>>(x))));
  }
};

template <class Out>
struct blended {
  template <class A, class B>
  __device__ Out operator()(A a, B b) const {
    return fw::saturate<Out>((a + b) / 2);
  }
  template <class A, class B>
  __device__ Out operator()(fw::window<A, 1> a, fw::window<B, 1> b) const {
    return (*this)(a(0, 1) - a(0, -1), b(1, 0) + b(-1, 0));
  }
};

/// Every stage reads the one before it, and a blend reads an earlier one too.
template <int Seed, int Stage, class Way, class Earlier>
auto drawn_stage(Way& way, Earlier const& earlier) {
  using out = pixel<Seed, Stage>;
  constexpr int kind = draw(Seed, Stage, 2, Stage == 1 ? 9 : 13);
  constexpr int radius = 1 + draw(Seed, Stage, 3, 5) / 2;
  auto const mode =
      static_cast<fw::border>(draw(Seed, draw(Seed, Stage, 4, 4) == 0 ? Stage : 0, 5, 5));
  auto const& last = std::get<Stage - 1>(earlier);
  auto const& other = std::get<draw(Seed, Stage, 6, Stage == 1 ? 1 : Stage - 1)>(earlier);
  auto const src = fw::sampler(last, mode);
  if constexpr (kind <= 1) {
    return way.template stencil<out, radius>(src, dense<out, radius>{});
  } else if constexpr (kind <= 3) {
    return way.template stencil<out, radius>(src, cross<out, radius>{});
  } else if constexpr (kind == 4) {
    return way.template stencil<out, 1>(src, bilateral<out>{});
  } else if constexpr (kind == 5) {
    return way.template transform<out>(last, toned<out>{});
  } else if constexpr (kind == 6) {
    return way.template gaussian<out>(src, 0.5 * (1 + draw(Seed, Stage, 7, 6)));
  } else if constexpr (kind == 7) {
    return way.template median<out>(src);
  } else if constexpr (kind == 8) {
    return way.template erode<out>(src, 1 + draw(Seed, Stage, 7, 5));
  } else if constexpr (kind <= 11) {
    return way.template transform<out>(fw::zip(last, other), blended<out>{});
  } else {
    return way.template stencil<out, 1>(fw::sampler(fw::zip(last, other), mode), blended<out>{});
  }
}

template <int Seed>
struct drawn_chain {
  static constexpr int stages = 2 + draw(Seed, 0, 7, 5);

  template <class Way, class... Earlier>
  auto operator()(Way& way, Earlier const&... earlier) const {
    constexpr int stage = sizeof...(Earlier);
    auto next = drawn_stage<Seed, stage>(way, std::tie(earlier...));
    if constexpr (stage == stages) {
      return next;
    } else {
      return (*this)(way, earlier..., next);
    }
  }
};

template <int... Seeds>
void add_chains(std::integer_sequence<int, Seeds...> /*seeds*/) {
  (add_pictures("drawn/" + std::to_string(FIRST_SEED + Seeds),
                time_pipeline<pixel<FIRST_SEED + Seeds, 0>, drawn_chain<FIRST_SEED + Seeds>>),
   ...);
}

void add_workloads() { add_chains(std::make_integer_sequence<int, SEEDS>{}); }

registration const workloads{add_workloads};

}  // namespace
}  // namespace bench::pipelines_drawn_workloads
