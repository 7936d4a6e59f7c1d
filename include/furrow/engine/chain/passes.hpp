// Decides which stages share a pass of the chain kernel. Fusing a stage saves its trip through
// memory and a launch, and costs the overlap of the tiles, which grows with every window. So each
// stage gets the pass, or else its own kernel, that the model of time in model.hpp finds fastest
// together with all that must run before it.
#pragma once

#include <algorithm>
#include <furrow/engine/chain/tile_search.hpp>

namespace furrow::detail::tuning {
// A pass's estimate is divided by one of these before it is compared with separate kernels. Above 1
// favours fusing, for two stages, which the model overrates. Below 1 opposes it, for one stage or a
// separable filter, whose own kernels the model knows best.
inline constexpr double fused_share = 1;
inline constexpr double pair_share = 1.1;
inline constexpr double cautious_share = 0.9;
// One pass for all stages is taken even if the model puts several passes ahead by this factor. It
// has the most overlap, and so the largest penalty in its estimate.
inline constexpr double whole_share = 1.05;
// More stages are tried while the latest has added at most this share of its unfused time.
inline constexpr double tolerated_loss = 0.25;
// A pass within this factor of its memory's time is taken without a search.
inline constexpr double near_limit_ratio = 1.3;
// The entries in each thread's cache of plans, which is cleared when it is full.
inline constexpr std::size_t remembered_passes = 256;
}  // namespace furrow::detail::tuning

namespace furrow::detail {

// The stages that the own kernel of stage `index` reads.
inline std::vector<int> const& inputs_alone(std::vector<stage_outline> const& all, int index) {
  stage_outline const& stage = all.data()[index];
  return stage.is_second_half ? all.data()[stage.inputs[0]].inputs : stage.inputs;
}

// Whether no other plan could be much faster, since this one takes little more than its memory.
inline bool is_near_limit(std::optional<chain_layout> const& pass) {
  return pass &&
         pass->clocks < tuning::near_limit_ratio *
                            (pass->memory_clocks + tuning::launch_clocks + tuning::load_clocks);
}

class pass_planner {
 public:
  // The pass that ends in stage `last`, or nothing if that is faster in its own kernel.
  static std::optional<chain_layout> best(std::vector<stage_outline> const& all, int last,
                                          bool stores, chain_limits const& limits) {
    if (!all.data()[last].is_step) return std::nullopt;
    return pass_planner(all, limits).choose(last, stores).pass;
  }

 private:
  // A way to compute a stage.
  struct choice {
    std::optional<chain_layout> pass;
    std::vector<int> inputs;
    double clocks = 0;
    double total = 0;  // with those of the stages before it
  };

  pass_planner(std::vector<stage_outline> const& all, chain_limits const& limits)
      : all_(all), limits_(limits), chosen_(all.size()) {}

  [[nodiscard]] stage_outline const& stage(int index) const { return all_.data()[index]; }

  choice choose(int last, bool stores) {
    std::vector<int> members = joined({}, last);
    std::vector<int> whole = members;
    for (int next = last - 1; next >= 0; --next) {
      if (may_join(whole, next)) whole = joined(whole, next);
    }
    // Most pipelines are best in one pass, which is quick to find out.
    std::optional<choice> const at_once =
        stage(last).is_step ? as_pass(whole, stores) : std::nullopt;
    if (at_once && is_near_limit(at_once->pass) && whole != members &&
        at_once->clocks < clocks_apart(whole)) {
      return *at_once;
    }

    choice best = with_total({std::nullopt, inputs_alone(all_, last), clocks_alone(last)});
    double least = best.total;  // but for the whole
    auto const consider = [&](std::optional<choice> const& other) {
      if (other && other->total < best.total) best = *other;
    };
    consider(at_once);
    if (!stage(last).is_step || whole == members) return best;

    consider(as_pass(members, stores));
    for (int next = last - 1; next > whole.front(); --next) {
      if (!may_join(members, next)) continue;
      std::optional<choice> const longer = as_pass(joined(members, next), stores);
      if (!longer || longer->total > least + tuning::tolerated_loss * clocks_alone(next)) continue;
      members = joined(members, next);
      least = min(least, longer->total);
      consider(longer);
    }
    return best.pass && at_once && at_once->total < tuning::whole_share * best.total ? *at_once
                                                                                     : best;
  }

  std::optional<choice> as_pass(std::vector<int> const& members, bool stores) {
    std::optional<chain_layout> pass = best_layout(all_, members, stores, limits_);
    if (!pass) return std::nullopt;
    std::vector<int> loads(pass->stages.begin(), pass->stages.begin() + pass->header.loads);
    bool const has_halves =
        std::ranges::any_of(members, [&](int each) { return stage(each).is_second_half; });
    double const clocks = max(pass->clocks, tuning::host_clocks) /
                          (has_halves || members.size() == 1 ? tuning::cautious_share
                           : members.size() == 2             ? tuning::pair_share
                                                             : tuning::fused_share);
    return with_total({std::move(pass), std::move(loads), clocks});
  }

  choice with_total(choice made) {
    std::vector<char> counted(all_.size());
    made.total = made.clocks + clocks_to_store(made.inputs, counted);
    return made;
  }

  double clocks_to_store(std::vector<int> const& stages, std::vector<char>& counted) {
    double clocks = 0;
    for (int const index : stages) {
      if (index == stage_outline::no_input || stage(index).is_stored ||
          std::exchange(counted.data()[index], 1))
        continue;
      std::optional<choice>& known = chosen_.data()[index];
      if (!known) known = choose(index, true);
      clocks += known->clocks + clocks_to_store(known->inputs, counted);
    }
    return clocks;
  }

  [[nodiscard]] double clocks_apart(std::vector<int> const& members) const {
    double clocks = 0;
    for (int const member : members) clocks += stage(member).is_step ? clocks_alone(member) : 0;
    return clocks;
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
      } else if (!is_absorbed || input != inputs_alone(all_, own.absorbed_by)[0]) {
        bytes += min(stage(input).pixels, own.pixels * max(scale, 4.0)) * stage(input).pixel_bytes;
      }
    }
    int const launches = is_absorbed ? 0 : own.scratch_alone == 0 ? 1 : 2;
    double const sms = limits_.gpu.multiprocessors;
    double const clocks =
        launches * (tuning::launch_clocks + tuning::load_clocks) +
        overlapped_clocks(max(bytes, 0.0) / sms / limits_.sm_bytes_per_clock,
                          own.pixels * own.cost_alone / sms / tuning::sm_lanes_per_clock);
    return max(clocks, launches * tuning::host_clocks);
  }

  std::vector<stage_outline> const& all_;
  chain_limits const& limits_;
  std::vector<std::optional<choice>> chosen_;  // for the stages that may be stored
};

// pass_planner::best, which takes up to hundreds of microseconds, and so is remembered for each
// thread.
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
  known.push_back({all, last, stores, limits, pass_planner::best(all, last, stores, limits)});
  return known.back().best;
}

}  // namespace furrow::detail
