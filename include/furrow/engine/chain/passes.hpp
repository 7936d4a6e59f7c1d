// Decides which stages share a pass of the chain kernel. Fusing a stage saves its trip through
// memory and a launch, and costs the overlap of the tiles, which grows with every window. So a stage
// joins a pass only if the model of time in layout.hpp says that this beats its own kernel.
#pragma once

#include <algorithm>
#include <furrow/engine/chain/layout.hpp>

namespace furrow::detail::tuning {
// The model cannot see what a user's function costs, so a stage is fused only if that adds at most
// this share of the time of its own kernel.
inline constexpr double fused_share = 0.9;
// Enough for every pass of a few pyramids.
inline constexpr std::size_t remembered_passes = 64;
}  // namespace furrow::detail::tuning

namespace furrow::detail {

// The stages that the own kernel of stage `index` reads.
inline std::vector<int> const& inputs_alone(std::vector<stage_outline> const& all, int index) {
  stage_outline const& stage = all.data()[index];
  return stage.is_second_half ? all.data()[stage.inputs[0]].inputs : stage.inputs;
}

class pass_planner {
 public:
  pass_planner(std::vector<stage_outline> const& all, int last, bool stores,
               chain_limits const& limits)
      : all_(all), last_(last), stores_(stores), limits_(limits) {}

  // The pass that ends in stage `last`, or nothing if that is faster in its own kernel.
  [[nodiscard]] std::optional<chain_layout> best() const {
    if (!stage(last_).is_step) return std::nullopt;
    std::vector<int> const first = joined({}, last_);

    // Most pipelines are best in one pass, which is quick to find out.
    std::vector<int> members = first;
    double apart = clocks_alone(last_);
    for (int next = last_ - 1; next >= 0; --next) {
      if (!may_join(members, next)) continue;
      members = joined(members, next);
      apart += clocks_alone(next);
    }
    std::optional<chain_layout> whole = layout_of(members);
#ifdef FURROW_TRACE
    if (whole && getenv("FORCE") && members != first) return whole;
#endif
    if (whole && whole->clocks > tuning::fused_share * apart) whole.reset();
    if (members == first || (whole && whole->is_near_limit)) return whole;

    std::optional<chain_layout> pass = layout_of(first);
    if (pass && pass->clocks > tuning::fused_share * clocks_alone(last_)) pass.reset();
    double clocks = pass ? pass->clocks : clocks_alone(last_);
    apart -= clocks_alone(last_);
    members = first;
    for (int next = last_ - 1; next >= 0; --next) {
      if (!may_join(members, next)) continue;
      std::optional<chain_layout> longer = layout_of(joined(members, next));
      if (!longer || longer->clocks > clocks + tuning::fused_share * clocks_alone(next)) continue;
      members = joined(members, next);
      pass = std::move(longer);
      clocks = pass->clocks;
      apart -= clocks_alone(next);
    }
    // A pass that ends early is followed by others, which are taken to gain as much as it does.
    return whole && whole->clocks < clocks + apart / 2 ? whole : pass;
  }

 private:
  [[nodiscard]] stage_outline const& stage(int index) const { return all_.data()[index]; }

  [[nodiscard]] std::optional<chain_layout> layout_of(std::vector<int> const& members) const {
    return layout_search::best(all_, members, stores_, limits_);
  }

  // `members` with an earlier stage, and with its first half if it has one.
  [[nodiscard]] std::vector<int> joined(std::vector<int> members, int index) const {
    members.insert(members.begin(), index);
    if (stage(index).is_second_half) members.insert(members.begin(), index - 1);
    return members;
  }

  // A stage is computed once, so it can join only a pass that holds all its readers.
  [[nodiscard]] bool may_join(std::vector<int> const& members, int index) const {
    if (!stage(index).is_step || stage(index).is_stored || index >= members.front()) return false;
    index_t readers = 0;
    for (int const member : members) readers += std::ranges::count(stage(member).inputs, index);
    return readers != 0 && readers == stage(index).readers;
  }

  [[nodiscard]] double clocks_alone(int index) const {
    stage_outline const& own = stage(index);
    double bytes = own.pixels * (own.pixel_bytes + own.scratch_alone);
    double const scale = static_cast<double>(own.axes[0].step) * own.axes[1].step;
    bool const is_absorbed = own.absorbed_by != stage_outline::no_input;
    for (int const input : inputs_alone(all_, index)) {
      if (input == stage_outline::no_input) continue;
      if (input == own.absorbed_by) {
        bytes -= own.pixels * stage(input).pixel_bytes;  // which are then not stored either
      } else if (is_absorbed && input == inputs_alone(all_, own.absorbed_by)[0]) {
        continue;
      } else
      bytes += min(stage(input).pixels, own.pixels * max(scale, 4.0)) * stage(input).pixel_bytes;
    }
    double const sms = limits_.gpu.multiprocessors;
    return (is_absorbed ? 0 : own.scratch_alone == 0 ? 1 : 2) * (tuning::launch_clocks + tuning::load_clocks) +
           overlapped_clocks(max(bytes, 0.0) / sms / tuning::sm_bytes_per_clock,
                             own.pixels * own.cost_alone / sms / tuning::sm_lanes_per_clock);
  }

  std::vector<stage_outline> const& all_;
  int last_;
  bool stores_;
  chain_limits const& limits_;
};

// pass_planner::best, which takes up to tens of microseconds, and so is remembered for each thread.
FURROW_OUTLINED inline std::optional<chain_layout> plan_pass(std::vector<stage_outline> const& all,
                                                             int last, bool stores,
                                                             chain_limits const& limits) {
  struct known_pass {
    std::vector<stage_outline> all;
    int last;
    bool stores;
    chain_limits limits;
    std::optional<chain_layout> best;
  };
  thread_local std::vector<known_pass> known;
  for (known_pass const& each : known) {
    if (each.last == last && each.stores == stores && each.limits == limits && each.all == all) {
      return each.best;
    }
  }
  if (known.size() == tuning::remembered_passes) known.clear();
  known.push_back({all, last, stores, limits, pass_planner(all, last, stores, limits).best()});
  return known.back().best;
}

}  // namespace furrow::detail
