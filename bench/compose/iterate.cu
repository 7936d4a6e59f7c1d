// iterate, beside a call for each step.
#include "compose/steps.cuh"

namespace bench::compose_iterate_workloads {
namespace {

template <class T, class F, int Steps>
void steps(trial& t, form const& how) {
  static_assert(Steps % 2 == 0);
  auto const in = input_for<T, F>(t, how);
  auto const out = place<T>(t, how);
  t.expect(out, reference::stepped<F>(t, how, in, Steps));
  t.moves(Steps * (in.bytes() + out.bytes()));

  fw::gpu const ex{stream()};
  auto const src = clamped(image_of(in));
  auto const spare = image_of(place<T>(t, how));
  auto const to = image_of(out);
  t.time("furrow", [&] { fw::iterate<1>(ex, src, to, Steps, F{}); });
  t.time("calls", [&] {
    for (int step = 0; step < Steps; step += 2) {
      fw::stencil<1>(ex, step == 0 ? src : clamped(to), spare, F{});
      fw::stencil<1>(ex, clamped(spare), to, F{});
    }
  });
}

struct fields {
  plane<f32> u;
  plane<f32> v;

  explicit fields(trial& t) : u(place<f32>(t, square)), v(place<f32>(t, square)) {}
  [[nodiscard]] auto zipped() const { return fw::zip(image_of(u), image_of(v)); }
};

void react_by_hand(fields const& in, fields const& out) {
  reference::for_each(in.u.size(), [=] __device__(index_t i) {
    index_t const row = i / in.u.cols;
    index_t const col = i % in.u.cols;
    float2 const next =
        gray_scott{}(reference::around(in.u, row, col), reference::around(in.v, row, col));
    out.u(row, col) = next.x;
    out.v(row, col) = next.y;
  });
}

/// One step by `stencil`, or an even number by `iterate`.
void reaction(trial& t, int count) {
  fields const in(t);
  fields const out(t);
  fields const spare(t);
  fields const expected(t);
  reference::for_each(in.u.size(), [=] __device__(index_t i) {
    in.u.data[i] = static_cast<f32>(random_bits(0, i) % 256) / 256;
    in.v.data[i] = static_cast<f32>(random_bits(1, i) % 64) / 256;
  });
  for (int left = count; left > 0; --left) {
    fields const& before = left % 2 == 0 ? expected : spare;
    react_by_hand(left == count ? in : before, left % 2 == 0 ? spare : expected);
  }
  t.expect(out.u, expected.u);
  t.expect(out.v, expected.v);
  t.moves(static_cast<std::size_t>(count) * 4 * in.u.bytes());

  fw::gpu const ex{stream()};
  auto const src = clamped(in.zipped());
  auto const between = spare.zipped();
  auto const to = out.zipped();
  if (count == 1) {
    t.time("furrow", [&] { fw::stencil<1>(ex, src, to, gray_scott{}); });
    t.time("by hand", [&] { react_by_hand(in, out); });
    return;
  }
  t.time("furrow", [&] { fw::iterate<1>(ex, src, to, count, gray_scott{}); });
  t.time("calls", [&] {
    for (int step = 0; step < count; step += 2) {
      fw::stencil<1>(ex, step == 0 ? src : clamped(to), between, gray_scott{});
      fw::stencil<1>(ex, clamped(between), to, gray_scott{});
    }
  });
}

void add_workloads() {
  add("compose/iterate/f32/96", [](trial& t) { steps<f32, jacobi, 96>(t, square); });
  add("compose/iterate/f64/96", [](trial& t) { steps<double, jacobi, 96>(t, square); });
  add("compose/iterate/512x512/1000",
      [](trial& t) { steps<f32, jacobi, 1000>(t, {"", {512, 512}}); });
  add("compose/iterate/life/24", [](trial& t) { steps<u8, life, 24>(t, large_square); });
  add("compose/gray_scott/1", [](trial& t) { reaction(t, 1); });
  add("compose/gray_scott/24", [](trial& t) { reaction(t, 24); });

  add_sweep<u8>("iterate", images(), steps<u8, life, 24>);
  add_sweep<f32>("iterate", images(), steps<f32, jacobi, 24>);
}

registration const workloads{add_workloads};

}  // namespace
}  // namespace bench::compose_iterate_workloads
