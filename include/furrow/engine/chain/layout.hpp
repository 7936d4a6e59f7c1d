// Lays out one pass of the chain kernel for a given size of tile: which part of each stage a tile
// needs, and where that lies in shared memory. Pure functions, tested without a GPU.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <furrow/engine/chain/outline.hpp>
#include <furrow/engine/chain/program.hpp>
#include <furrow/expr/needs.hpp>
#include <utility>
#include <vector>

namespace furrow::detail::tuning {
// The waves of inner tiles with which a pass ends; see tile_order.
inline constexpr int late_waves = 8;
}  // namespace furrow::detail::tuning

namespace furrow::detail {

// The largest multiple of `unit`, plus `phase`, that is at most `i`.
constexpr int align_down(int i, int unit, int phase = 0) {
  return i - ((i - phase) % unit + unit) % unit;
}

struct chain_layout {
  // The steps: first those that load, and then those that compute, each after its inputs.
  std::vector<int> stages;
  std::vector<chain_step> steps;
  std::vector<char> inlines;  // for each, whether it inlines others in an inner tile
  std::array<int, repeated_image + 1> image_steps{};  // the load for each of header.images, or -1
  chain_header header{};
  index_t tiles = 0;  // in all layers
  int shared_bytes = 0;

  double clocks = 0;         // its estimated time
  double memory_clocks = 0;  // and that of its memory traffic alone
};

class pass_layout : public chain_layout {
 public:
  // Computes `members`, in ascending order, and loads their other inputs. `stores`: the last member
  // goes to shared memory too, and from there to global memory. `by_pixels`: users' functions are
  // computed one pixel at a time, and not in patches.
  pass_layout(std::vector<stage_outline> const& all, std::vector<int> const& members, bool stores,
              bool by_pixels, chain_limits const& limits)
      : all_(all.data()),
        limits_(&limits),
        stores_(stores),
        by_pixels_(by_pixels),
        step_of_(all.size(), unset) {
    for (int const member : members) step_of_.data()[member] = 0;
    for (int const member : members) {
      for (int const input : all_[member].inputs) {
        if (input == stage_outline::no_input || step_of(input) != unset) continue;
        step_of_.data()[input] = 0;
        stages.push_back(input);
      }
    }
    header.loads = static_cast<int>(stages.size());
    stages.insert(stages.end(), members.begin(), members.end());
    steps.resize(stages.size());
    inlines.resize(stages.size());
    inlined_into_.resize(stages.size());
    needs_.resize(stages.size());
    last_reader_.resize(stages.size(), last());
    for (int s = 0; s <= last(); ++s) {
      step_of_.data()[stages.data()[s]] = s;
      step(s).pixel_bytes = stage(s).pixel_bytes;
      step(s).pitch = pitch_in_bytes(limits.width, stage(s).pixel_bytes);
      for (int const a : {0, 1}) describe(s, a);
      for_each_input(s, [&](int input) { last_reader_.data()[step_of(input)] = s; });
    }
  }

  // ---- Laying it out, in this order

  // Whether the kernel's arguments have room for the steps. Also finds each step's layer, which
  // must be the same for all its readers.
  bool fits_program() {
    int bytes = 0;
    bool agree = true;
    for (chain_step& each : steps) each.layer = -1;
    step(last()).layer = 0;
    for (int s = last(); s >= header.loads; --s) {
      bytes += stage(s).argument_bytes;
      for_each_input(s, [&](int input) {
        index_t& layer = step(step_of(input)).layer;
        agree &= layer < 0 || layer == step(s).layer + stage(s).first_layer;
        layer = step(s).layer + stage(s).first_layer;
      });
    }
    return agree && last() < limits_->max_steps && bytes <= limits_->max_argument_bytes;
  }

  // Bounds inference: goes from the last stage to the first, and finds what each must hold for a
  // tile of `stride` positions along axis `a`. Returns false if two readers cannot share a stage.
  bool lay(int a, int stride) {
    for (need& each : needs_) each = {};
    needs_.back() = {0, stride, stride, a == 0 ? 0 : natural_phase(last())};
    bool is_valid = true;
    for (int s = last(); s >= 0; --s) {
      need const& wanted = needs_.data()[s];
      step_axis& made = own_axis(s, a);
      made.stride = wanted.stride;
      made.overhang = wanted.overhang;
      align(s, a);
      is_valid &= wanted.overhang == 0 || !wanted.has_border;
      for_each_input(s, [&](int input) { is_valid &= pass_on(s, step_of(input), a); });
      if (!is_valid) return false;
    }
    return true;
  }

  // Steps are inlined if nothing else reads them, and all lie on one grid. Needs the columns laid.
  void choose_inlining() {
    for (int s = last(); s >= header.loads; --s) {
      std::vector<int> const& earlier = stage(s).inlined;
      auto const may_inline = [&](int index) {
        int const own = step_of(index);
        if (own < header.loads || inlined_into_.data()[own] != 0 || !suits_patches(own))
          return false;
        index_t readers = std::ranges::count(stage(s).inputs, index);
        for (int const other : earlier) readers += std::ranges::count(all_[other].inputs, index);
        return readers == stage(own).readers && (keeps_grid(own) || doubles(own, earlier));
      };
      if (earlier.empty() || inlined_into_.data()[s] != 0 || !suits_patches(s) ||
          !std::ranges::all_of(earlier, may_inline)) {
        continue;
      }
      inlines.data()[s] = 1;
      for (std::size_t j = 0; j <= earlier.size(); ++j) {
        int const member = j == earlier.size() ? s : step_of(earlier[j]);
        step(s).members[j] = static_cast<std::uint8_t>(member);
        inlined_into_.data()[member] = s;
        for_each_input(member, [&](int input) { keep_for_inlined(step_of(input), s); });
      }
    }
    header.is_direct = try_direct();
  }

  // Gives each step the first gap in shared memory that no stage with a later reader occupies.
  void allocate() {
    shared_bytes = 0;
    for (int s = 0; s <= last() && has_buffer(s); ++s) {
      step(s).offset = 0;
      for (int other = 0; other < s; ++other) {
        if (last_reader_.data()[other] < s || end_of(other) <= step(s).offset ||
            end_of(s) <= step(other).offset) {
          continue;
        }
        step(s).offset = end_of(other);
        other = -1;
      }
      shared_bytes = max(shared_bytes, end_of(s));
    }
  }

  // Fills in what only the kernel reads.
  void finish() {
    int next = last() + 1;
    int before_last = 0;
    for (int s = last(); s >= 0; --s) {
      chain_step& made = step(s);
      made.vectors = small_divisor(vectors_in_row(s));
      if (s < header.loads) continue;
      made.patches = small_divisor(made.cols.count / stage(s).axes[1].patch);
      made.patch_count =
          suits_patches(s) ? made.rows.count / stage(s).axes[0].patch * made.patches.value : 0;
      made.inner_next = static_cast<std::uint8_t>(next);
      if (runs_inside(s) && std::exchange(next, s) == last()) before_last = s;
      for (int const input : stage(s).inputs) {
        int const k = made.input_count++;
        if (input == stage_outline::no_input) continue;
        chain_step const& from = step(step_of(input));
        made.inputs[k] = from.offset + distance(s, input, 0) * from.pitch +
                         distance(s, input, 1) * from.pixel_bytes;
      }
    }
    if (!stores_ && before_last != 0)
      step(before_last).skips_barrier = reads_own_patches(before_last);

    header.buffers = stores_ ? last() + 1 : last();
    header.inner_first = next;
    header.inner_rows = inner_tiles(0);
    header.inner_cols = inner_tiles(1);
    tiles = static_cast<index_t>(tile_count());
    header.layer_tiles = divisor(index_t{tiles_along(0)} * tiles_along(1));
    header.order = {tiles_along(0), tiles_along(1), header.inner_rows, header.inner_cols,
                    tuning::late_waves * limits_->blocks_per_sm * limits_->gpu.multiprocessors};
  }

  // ---- What has been laid out. `s` numbers a step, and `a` is 0 for rows and 1 for columns.

  [[nodiscard]] chain_limits const& limits() const { return *limits_; }
  [[nodiscard]] bool stores() const { return stores_; }
  [[nodiscard]] int last() const { return static_cast<int>(steps.size()) - 1; }
  [[nodiscard]] stage_outline const& stage(int s) const { return all_[stages.data()[s]]; }
  [[nodiscard]] step_axis const& axis(int s, int a) const {
    return a == 0 ? steps.data()[s].rows : steps.data()[s].cols;
  }
  [[nodiscard]] int vectors_in_row(int s) const {
    return ceil_div(axis(s, 1).count * stage(s).pixel_bytes, vector_bytes);
  }
  [[nodiscard]] int tiles_along(int a) const {
    return ceil_div(axis(last(), a).size - axis(last(), a).first, axis(last(), a).stride);
  }
  [[nodiscard]] double tile_count() const {
    stage_axis const* const axes = stage(last()).axes;
    return std::round(stage(last()).pixels / axes[0].size / axes[1].size) * tiles_along(0) *
           tiles_along(1);
  }

  // The tiles in which no step leaves its stage. Then none reads a border either.
  [[nodiscard]] int_span inner_tiles(int a) const {
    int_span inner{0, tiles_along(a)};
    for (int s = 0; s <= last(); ++s) {
      step_axis const& own = axis(s, a);
      inner =
          inner.within(-align_down(own.first, own.stride) / own.stride,
                       align_down(own.size - own.first - own.count, own.stride) / own.stride + 1);
    }
    return inner;
  }

  // A tile's size is a multiple of this, so that all tiles have the same alignment in each stage.
  [[nodiscard]] int granule(int a) const {
    int unit = a == 0 ? 2 : limits_->unit;
    int factors = 1;
    for (int s = 0; s <= last(); ++s) {
      if (a == 1 && (s < header.loads || (s == last() && stores_))) {
        unit = max(unit, pixels_in_vectors(stage(s).pixel_bytes));
      }
      if (s < header.loads) continue;
      unit = max(unit, stage(s).axes[a].patch, a == 0 ? stage(s).rows_inlined : 1);
      factors = min(factors * stage(s).axes[a].factor, 1 << 10);
    }
    return unit * factors;
  }

  [[nodiscard]] bool shuffles(int s) const { return inlines.data()[s] && stage(s).shuffles; }

  // The threads for a row of patches of step `s`, where that has no more patches than a warp.
  [[nodiscard]] int lanes(int s) const {
    return shuffling_lanes(limits_->width / stage(s).axes[1].step, stage(s).axes[1].patch);
  }

  // The rows of a patch of step `s`, in an inner tile or in one at an edge.
  [[nodiscard]] int patch_rows(int s, bool is_inner) const {
    return is_inner && inlines.data()[s] ? stage(s).rows_inlined : stage(s).axes[0].patch;
  }

  // Whether step `s` runs in patches, which need aligned inputs and the `every` that was compiled.
  [[nodiscard]] bool suits_patches(int s) const {
    stage_axis const* const reads = stage(s).axes;
    if (by_pixels_ && stage(s).penalty != 0) return false;  // a user's function
    bool suits = reads[0].patch * reads[1].patch > 1 && reads[0].step == reads[0].patch_step &&
                 reads[1].step == reads[1].patch_step &&
                 (!stage(s).knows_parity || reads[1].patch == 1 ||
                  (reads[1].corner + axis(s, 1).first) % 2 == 0);
    for_each_input(s, [&](int input) {
      suits &=
          reads[1].factor != 1 || distance(s, input, 1) % (reads[1].patch * reads[1].step) == 0;
    });
    return suits;
  }

  // Whether an inner tile runs step `s` on its own.
  [[nodiscard]] bool runs_inside(int s) const {
    return inlined_into_.data()[s] == 0 || inlined_into_.data()[s] == s;
  }

 private:
  static constexpr int unset = INT32_MIN;
  // Readers that lie further apart fit no tile, whose bytes might then overflow an int.
  static constexpr int max_span = 1 << 16;

  // What the readers of a step need along one axis.
  struct need {
    int first = INT32_MAX;
    int end = INT32_MIN;
    int stride = unset;
    int phase = 0;  // where the first reader's patches start
    int overhang = 0;
    bool has_border = false;  // whether a reader fills in a border other than wrap
  };

  [[nodiscard]] int step_of(int index) const { return step_of_.data()[index]; }
  chain_step& step(int s) { return steps.data()[s]; }
  step_axis& own_axis(int s, int a) { return a == 0 ? step(s).rows : step(s).cols; }
  [[nodiscard]] bool has_buffer(int s) const { return s != last() || stores_; }
  [[nodiscard]] int end_of(int s) const {
    chain_step const& own = steps.data()[s];
    return own.offset + own.rows.count * own.pitch;
  }

  template <class Visit>
  void for_each_input(int s, Visit visit) const {
    if (s < header.loads) return;
    for (int const input : stage(s).inputs) {
      if (input != stage_outline::no_input) visit(input);
    }
  }

  // Sets what does not depend on the size of a tile.
  void describe(int s, int a) {
    stage_axis const& reads = stage(s).axes[a];
    step_axis& made = own_axis(s, a);
    made.size = made.input_size = reads.size;
    if (s < header.loads) return;
    for_each_input(s, [&](int input) { made.input_size = all_[input].axes[a].size; });
    made.corner = reads.factor == 1 ? reads.corner : reads.corner % reads.factor;
    made.step = reads.step;
    made.radius = reads.radius;
    made.has_border = reads.radius != 0 && reads.mode != border::wrap;
    made.map = near_border(made.input_size, reads.mode);
  }

  // The pixels from the start of the buffer of `input` to the first that step `s` is centred on.
  [[nodiscard]] int distance(int s, int input, int a) const {
    stage_axis const& reads = stage(s).axes[a];
    return align_down(reads.corner + axis(s, a).first * reads.step, reads.factor) / reads.factor -
           axis(step_of(input), a).first;
  }

  // The column at which patches of step `s` should start, so that what it first reads is aligned.
  [[nodiscard]] int natural_phase(int s) const {
    stage_axis const& reads = stage(s).axes[1];
    if (s < header.loads || reads.step != 1 || reads.factor != 1) return 0;
    int latest = -1;
    for_each_input(s, [&](int input) { latest = max(latest, step_of(input)); });
    return (latest < header.loads ? 0 : natural_phase(latest)) - reads.corner % limits_->unit;
  }

  // Rounds what step `s` is needed for to whole patches, or to whole vectors if it loads.
  void align(int s, int a) {
    need const& wanted = needs_.data()[s];
    stage_axis const& reads = stage(s).axes[a];
    int unit = s < header.loads ? 1 : max(reads.patch, stage(s).rows_inlined);
    step_axis& made = own_axis(s, a);
    if (a == 1) {
      unit = max(limits_->unit, s < header.loads ? pixels_in_vectors(stage(s).pixel_bytes) : 1);
      made.first = align_down(wanted.first, unit, wanted.phase & (limits_->unit - 1));
    } else {
      made.first = align_down(wanted.first, s >= header.loads && stage(s).knows_parity ? 2 : 1,
                              reads.corner);
    }
    made.count = s == last() ? wanted.stride : round_up(wanted.end - made.first, unit);
    int const start = reads.corner + made.first;
    made.phase = static_cast<std::uint8_t>(start - align_down(start, reads.factor));
  }

  // Adds what step `s` reads to the needs of step `input`.
  bool pass_on(int s, int input, int a) {
    stage_axis const& reads = stage(s).axes[a];
    step_axis const& reader = axis(s, a);
    need& wanted = needs_.data()[input];
    axis_span const read =
        reached({reads.corner + reader.first * reads.step, (reader.count - 1) * reads.step + 1},
                {-reads.radius, 2 * reads.radius + 1});
    auto const in_input = [&](index_t position) {
      return align_down(static_cast<int>(position), reads.factor) / reads.factor;
    };
    wanted.first = min(wanted.first, in_input(read.first));
    wanted.end = max(wanted.end, in_input(read.last()) + 1);
    if (wanted.stride == unset) {
      wanted.stride = reader.stride * reads.step / reads.factor;
      wanted.phase =
          reads.factor == 1 ? reads.corner + reader.first * reads.step : natural_phase(input);
    }

    // For a border that wraps, the input is computed beyond its edge. That needs every earlier
    // stage to wrap too, and to have the same size.
    bool const wraps = reads.radius != 0 && reads.mode == border::wrap;
    if (wraps || reader.overhang != 0) {
      wanted.overhang = max(wanted.overhang, reader.overhang + reads.radius);
    }
    wanted.has_border |= reader.has_border;
    return wanted.end - wanted.first <= max_span &&
           near_border::serves(reader.input_size, reads.radius) &&
           wanted.stride * reads.factor == reader.stride * reads.step &&
           (reader.overhang == 0 ||
            (reads.step == 1 && reads.factor == 1 && reader.size == reader.input_size));
  }

  // Whether the last step is a map that gives each thread the same patches as step `s` does.
  [[nodiscard]] bool reads_own_patches(int s) const {
    bool same = !inlines.data()[s] && !inlines.back() && suits_patches(s) && suits_patches(last());
    for (int const a : {0, 1}) {
      stage_axis const& reads = stage(last()).axes[a];
      same &= reads.radius == 0 && reads.step == 1 && reads.patch == stage(s).axes[a].patch &&
              axis(s, a).count == axis(last(), a).count;
    }
    return same;
  }

  [[nodiscard]] bool keeps_grid(int s) const {
    bool keeps =
        !stage(s).is_repeat && stage(s).axes[0].corner == 0 && stage(s).axes[1].corner == 0;
    for_each_input(s, [&](int input) { keeps &= all_[input].pixels == stage(s).pixels; });
    return keeps;
  }

  // Whether step `s` is a doubling_step, of an input that is not among the `inlined`.
  [[nodiscard]] bool doubles(int s, std::vector<int> const& inlined) const {
    return std::ranges::count(inlined, stage(s).inputs[0]) == 0 &&
           std::ranges::all_of(stage(s).axes, [](stage_axis const& reads) {
             return reads.factor == 2 && reads.corner == 0;
           });
  }

  // Fills in image_steps, and returns whether the pass can be direct; see chain_header.
  bool try_direct() {
    stage_axis const& reads = stage(last()).axes[1];
    bool const is_one_step = inlines.back()
                                 ? std::ssize(stage(last()).inlined) == last() - header.loads
                                 : stage(last()).may_be_direct && last() == header.loads;
    bool is_direct =
        is_one_step && suits_patches(last()) &&
        (reads.corner + axis(last(), 1).first * reads.step) % (reads.patch * reads.step) == 0;
    image_steps.fill(-1);
    for (int s = header.loads; s <= last(); ++s) {
      int k = stage(s).is_repeat ? repeated_image : 0;
      for (int const input : stage(s).inputs) {
        int& image = image_steps.data()[k++];
        if (input == stage_outline::no_input || step_of(input) >= header.loads) continue;
        is_direct &= all_[input].is_aligned && (image < 0 || image == step_of(input));
        image = step_of(input);
      }
    }
    return is_direct;
  }

  // Keeps the input of an inlined step alive until step `s`. That is not needed if the whole pass
  // is inlined into the sink, since no buffer is then written.
  void keep_for_inlined(int input, int s) {
    std::vector<int> const& earlier = stage(s).inlined;
    bool const runs_alone = !has_buffer(s) && std::ssize(earlier) == s - header.loads;
    if (runs_alone || std::ranges::count(earlier, stages.data()[input]) != 0) return;
    last_reader_.data()[input] = max(last_reader_.data()[input], s);
  }

  stage_outline const* all_;
  chain_limits const* limits_;
  bool stores_;
  bool by_pixels_;
  std::vector<int> inlined_into_;  // for each step, or 0
  std::vector<int> step_of_;       // for each stage
  std::vector<int> last_reader_;
  std::vector<need> needs_;
};

}  // namespace furrow::detail
