// The problem that transform, for_each and users' own kernels all solve: out = f(in).
#pragma once

#include "support/reference.cuh"

namespace bench {

template <class In, class Out>
struct mapping {
  plane<In> in;
  plane<Out> out;
};

/// f(in(row, col)), as a function of the place.
template <class In, class F>
struct mapped {
  plane<In> in;
  F f;

  __device__ auto operator()(index_t row, index_t col) const { return f(in(row, col)); }
};

/// A random input, and an output that every contender must set to f of it.
template <class In, class Out = In, class F>
mapping<In, Out> make_mapping(trial& t, extent shape, F f) {
  auto const in = reference::random<In>(t, shape);
  auto const out = t.output(reference::tabulate<Out>(t, shape, mapped<In, F>{in, f}));
  t.moves(in.bytes() + out.bytes());
  return {in, out};
}

}  // namespace bench
