// One workload's memory, expected results and measured times.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "support/plane.cuh"
#include "support/timing.cuh"

namespace bench {

/// A workload allocates its data here, states what must come out and how many bytes that moves,
/// and then times each contender. The memory lives as long as the trial.
class trial {
 public:
  struct result {
    std::string contender;
    double seconds;
  };

  trial() = default;
  trial(trial const&) = delete;
  trial& operator=(trial const&) = delete;
  ~trial();

  /// Poisoned device memory, its rows aligned as cudaMallocPitch aligns them.
  template <class T>
  plane<T> allocate(extent shape) {
    constexpr std::size_t row_alignment = 512;
    plane<T> made{nullptr, shape.rows, shape.cols, 0};
    made.pitch = (made.row_bytes() + row_alignment - 1) / row_alignment * row_alignment;
    made.data = static_cast<T*>(allocate_bytes(made.footprint()));
    return made;
  }

  /// Every contender must make `out` start with the bytes of `expected`, padding included.
  template <class T>
  void expect(plane<T> out, plane<T> expected) {
    expectations_.push_back({out.data, expected.data, expected.footprint()});
  }

  /// A new plane that every contender must make equal to `expected`.
  template <class T>
  plane<T> output(plane<T> expected) {
    auto const out = allocate<T>(expected.shape());
    expect(out, expected);
    return out;
  }

  /// A new one-element plane that every contender must set to `value`.
  template <class T>
  plane<T> scalar_output(T value) {
    auto const expected = allocate<T>({1, 1});
    store(expected, value);
    return output(expected);
  }

  /// The bytes that one call must read and write. Calls that move little are timed in batches,
  /// and so find their data in the L2 cache if it fits.
  void moves(std::size_t bytes);

  /// For a workload that measures the cost of a call: many calls, by the wall clock.
  void measure_calls();

  /// For contenders, from here on, that destroy their input: `restore` goes before each call.
  void before_each_call(action restore);

  /// Times `call`, then poisons the outputs, calls it once more and verifies them.
  /// Throws, naming the contender, if it throws or its result is wrong.
  void time(std::string const& contender, action const& call) {
    time_and_verify(contender, call, [] {});
  }

  /// For a contender that returns its result: `deliver` takes it to the outputs, untimed.
  template <class Call, class Deliver>
  void time(std::string const& contender, Call call, Deliver deliver) {
    std::optional<decltype(call())> returned;
    auto const keep = [&] {
      returned.reset();  // an owning result gives its memory back before the next one is made
      returned.emplace(call());
    };
    time_and_verify(contender, keep, [&] { deliver(*returned); });
  }

  /// For a peer that does the same work with constants of its own, and so gets another result.
  void time_unverified(std::string const& contender, action const& call) {
    if (is_timed(contender)) results_.push_back({contender, median_seconds(schedule_, call)});
  }

  std::size_t bytes() const { return bytes_; }
  std::vector<result> const& results() const { return results_; }

 private:
  struct expectation {
    void* out;
    void const* expected;
    std::size_t bytes;
  };
  struct device_free {
    void operator()(void* memory) const { cudaFree(memory); }
  };

  // FURROW_BENCH_PEERS=0 leaves out the peers that come after a first contender.
  bool is_timed(std::string const& contender) const;

  void* allocate_bytes(std::size_t bytes);
  void time_and_verify(std::string const& contender, action const& call, action const& deliver);
  void verify();

  std::vector<std::unique_ptr<void, device_free>> memory_;
  std::size_t allocated_bytes_ = 0;
  std::vector<expectation> expectations_;
  std::vector<result> results_;
  schedule schedule_;
  std::size_t bytes_ = 0;
};

/// Delivers a value that was returned to the host into a scalar output.
template <class T>
auto into(plane<T> out) {
  return [out](T value) { store(out, value); };
}

}  // namespace bench
