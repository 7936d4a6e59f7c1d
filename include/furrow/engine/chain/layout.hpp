// Lays out one pass of the chain kernel: which part of each stage a tile needs, where it lies in
// shared memory, and how long the pass takes. Pure functions, tested without a GPU.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <furrow/engine/chain/model.hpp>
#include <furrow/engine/chain/outline.hpp>
#include <furrow/engine/chain/program.hpp>
#include <furrow/expr/needs.hpp>
#include <optional>
#include <utility>
#include <vector>

namespace furrow::detail::tuning {
// The highest tile that is tried. Higher ones would not fit shared memory.
inline constexpr int max_chain_rows = 128;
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
  int shared_bytes = 0;

  double clocks = 0;
  // Whether no other plan could be much faster, since this one takes little more than its memory.
  bool is_near_limit = false;
};

class layout_search : chain_layout {
 public:
  // The fastest layout that computes `members`, in ascending order, and loads their other inputs.
  // `stores`: the last member goes to shared memory too, and from there to global memory.
  static std::optional<chain_layout> best(std::vector<stage_outline> const& all,
                                          std::vector<int> const& members, bool stores,
                                          chain_limits const& limits) {
    layout_search search(all, members, stores, limits);
    if (!search.fits_program() || !search.choose_cols()) return std::nullopt;
    search.choose_inlining();
    search.header.is_direct = search.find_images();
    // Shuffles and direct tiles allow fewer columns, so those are chosen again.
    if (!search.choose_cols() || !search.choose_rows()) return std::nullopt;
    search.finish();
    return std::move(static_cast<chain_layout&>(search));
  }

 private:
  static constexpr int unset = INT32_MIN;

  // What the readers of a step need along one axis.
  struct need {
    int first = INT32_MAX;
    int end = INT32_MIN;
    int stride = unset;
    int phase = 0;  // where the first reader's patches start
    int overhang = 0;
    bool has_border = false;  // whether a reader fills in a border other than wrap
  };

  layout_search(std::vector<stage_outline> const& all, std::vector<int> const& members, bool stores,
                chain_limits const& limits)
      : all_(all.data()), limits_(&limits), stores_(stores), step_of_(all.size(), unset) {
    for (int const member : members) step_of_.data()[member] = 0;
    for (int const member : members) {
      for (int const input : all_[member].inputs) {
        if (input == stage_outline::no_input || step_of(input) != unset) continue;
        step_of_.data()[input] = 0;
        stages.push_back(input);
      }
    }
    loads = static_cast<int>(stages.size());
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

  [[nodiscard]] int last() const { return static_cast<int>(steps.size()) - 1; }
  [[nodiscard]] int step_of(int index) const { return step_of_.data()[index]; }
  [[nodiscard]] stage_outline const& stage(int s) const { return all_[stages.data()[s]]; }
  chain_step& step(int s) { return steps.data()[s]; }
  step_axis& axis(int s, int a) { return a == 0 ? step(s).rows : step(s).cols; }
  [[nodiscard]] step_axis const& axis(int s, int a) const {
    return a == 0 ? steps.data()[s].rows : steps.data()[s].cols;
  }
  [[nodiscard]] bool has_buffer(int s) const { return s != last() || stores_; }
  [[nodiscard]] int vectors_in_row(int s) const {
    return ceil_div(axis(s, 1).count * stage(s).pixel_bytes, vector_bytes);
  }
  [[nodiscard]] int tiles_along(int a) const {
    return ceil_div(axis(last(), a).size - axis(last(), a).first, axis(last(), a).stride);
  }

  template <class Visit>
  void for_each_input(int s, Visit visit) const {
    if (s < loads) return;
    for (int const input : stage(s).inputs) {
      if (input != stage_outline::no_input) visit(input);
    }
  }

  // Sets what does not depend on the size of a tile.
  void describe(int s, int a) {
    stage_axis const& reads = stage(s).axes[a];
    step_axis& made = axis(s, a);
    made.size = made.input_size = reads.size;
    if (s < loads) return;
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

  // Also finds each step's layer, which must be the same for all its readers.
  bool fits_program() {
    int bytes = 0;
    bool agree = true;
    for (chain_step& each : steps) each.layer = -1;
    step(last()).layer = 0;
    for (int s = last(); s >= loads; --s) {
      bytes += stage(s).argument_bytes;
      for_each_input(s, [&](int input) {
        index_t& layer = step(step_of(input)).layer;
        agree &= layer < 0 || layer == step(s).layer + stage(s).first_layer;
        layer = step(s).layer + stage(s).first_layer;
      });
    }
    return agree && last() < limits_->max_steps && bytes <= limits_->max_argument_bytes;
  }

  // The column at which patches of step `s` should start, so that what it first reads is aligned.
  [[nodiscard]] int natural_phase(int s) const {
    stage_axis const& reads = stage(s).axes[1];
    if (s < loads || reads.step != 1 || reads.factor != 1) return 0;
    int latest = -1;
    for_each_input(s, [&](int input) { latest = max(latest, step_of(input)); });
    return (latest < loads ? 0 : natural_phase(latest)) - reads.corner % limits_->unit;
  }

  // What a tile's size must be a multiple of, so that every stage's tiles start alike.
  [[nodiscard]] int granule(int a) const {
    int unit = a == 0 ? 2 : limits_->unit;
    int factors = 1;
    for (int s = 0; s <= last(); ++s) {
      if (a == 1 && (s < loads || (s == last() && stores_))) {
        unit = max(unit, pixels_in_vectors(stage(s).pixel_bytes));
      }
      if (s < loads) continue;
      unit = max(unit, stage(s).axes[a].patch, a == 0 ? stage(s).rows_inlined : 1);
      factors = min(factors * stage(s).axes[a].factor, 1 << 10);
    }
    return unit * factors;
  }

  // The one pass over the stages, from the last to the first, that finds what each must hold for a
  // tile of `stride` positions along axis `a`. Returns false if two readers cannot share a stage.
  bool lay(int a, int stride) {
    for (need& each : needs_) each = {};
    needs_.back() = {0, stride, stride, a == 0 ? 0 : natural_phase(last())};
    bool is_valid = true;
    for (int s = last(); s >= 0; --s) {
      need const& wanted = needs_.data()[s];
      step_axis& made = axis(s, a);
      made.stride = wanted.stride;
      made.overhang = wanted.overhang;
      align(s, a);
      is_valid &= wanted.overhang == 0 || !wanted.has_border;
      for_each_input(s, [&](int input) { is_valid &= pass_on(s, step_of(input), a); });
      if (!is_valid) return false;
    }
    return true;
  }

  // Rounds what step `s` is needed for to whole patches, or to whole vectors if it loads.
  void align(int s, int a) {
    need const& wanted = needs_.data()[s];
    stage_axis const& reads = stage(s).axes[a];
    int unit = s < loads ? 1 : max(reads.patch, stage(s).rows_inlined);
    step_axis& made = axis(s, a);
    if (a == 1) {
      unit = max(limits_->unit, s < loads ? pixels_in_vectors(stage(s).pixel_bytes) : 1);
      made.first = align_down(wanted.first, unit, wanted.phase & (limits_->unit - 1));
    } else {
      made.first =
          align_down(wanted.first, s >= loads && stage(s).knows_parity ? 2 : 1, reads.corner);
    }
    made.count = s == last() ? wanted.stride : round_up(wanted.end - made.first, unit);
  }

  // Adds what step `s` reads to the needs of step `input`.
  bool pass_on(int s, int input, int a) {
    stage_axis const& reads = stage(s).axes[a];
    step_axis& reader = axis(s, a);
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

    // Beyond an edge that wraps lie real pixels, which are computed as they are at the other edge.
    // That holds only if everything before them wraps in step.
    bool const wraps = reads.radius != 0 && reads.mode == border::wrap;
    if (wraps || reader.overhang != 0) {
      wanted.overhang = max(wanted.overhang, reader.overhang + reads.radius);
    }
    wanted.has_border |= reader.has_border;
    return near_border::serves(reader.input_size, reads.radius) &&
           wanted.stride * reads.factor == reader.stride * reads.step &&
           (reader.overhang == 0 ||
            (reads.step == 1 && reads.factor == 1 && reader.size == reader.input_size));
  }

  [[nodiscard]] bool shuffles(int s) const { return inlines.data()[s] && stage(s).shuffles; }

  // The threads for a row of patches of step `s`, where that has no more patches than a warp.
  [[nodiscard]] int lanes(int s) const {
    return shuffling_lanes(limits_->width / stage(s).axes[1].step, stage(s).axes[1].patch);
  }

  [[nodiscard]] int most_cols(int s) const {
    if (shuffles(s)) return (lanes(s) - 2) * stage(s).axes[1].patch;
    if (header.is_direct && s == last()) return lanes(s) * stage(s).axes[1].patch;
    return chain_pitch(limits_->width, max(stage(s).pixel_bytes, 1));
  }

  // The widest tile that fits every pitch, narrowed so that the image's tiles are equally full.
  bool choose_cols() {
    int const unit = granule(1);
    for (int stride = limits_->width / unit * unit; stride > 0;) {
      if (!lay(1, stride)) return false;
      int excess = 0;
      for (int s = 0; s <= last(); ++s) {
        int const over = axis(s, 1).count - most_cols(s);
        if (over > 0) excess = max(excess, ceil_div(over * stride, axis(s, 1).stride));
      }
      if (excess == 0) {
        int const cols = axis(last(), 1).size - axis(last(), 1).first;
        return lay(1, round_up(ceil_div(cols, tiles_along(1)), unit));
      }
      stride -= round_up(excess, unit);
    }
    return false;
  }

  // Higher tiles overlap less, and lower ones spread a small image over more SMs.
  bool choose_rows() {
    int const unit = granule(0);
    int const room = limits_->gpu.max_block_bytes();
    int best = 0;
    double least = 0;
    // A direct tile gives each thread one patch. A higher one would take the room of L1 for its
    // edges.
    int const highest = header.is_direct ? block_size / lanes(last()) * patch_rows(last(), true)
                                         : tuning::max_chain_rows;
    int stride = round_up(min(highest, stage(last()).axes[0].size), unit);
    while (stride > 0) {
      if (!lay(0, stride) || tile_count() > INT32_MAX) return false;
      if (allocate(); shared_bytes > room) {
        stride = min(stride - unit,
                     static_cast<int>(index_t{stride} * room / shared_bytes) / unit * unit);
        continue;
      }
      estimate();
      if (best == 0 || clocks < least) best = stride, least = clocks;
      if (clocks > 1.3 * least) break;
      stride -= round_up(ceil_div(stride, 16), unit);
    }
    if (best == 0) return false;
    lay(0, best);
    allocate();
    estimate();
    return true;
  }

  void finish() {
    is_near_limit = clocks < 1.3 * (memory_clocks() + tuning::launch_clocks + tuning::load_clocks);
    int next = last() + 1;
    int before_last = 0;
    for (int s = last(); s >= 0; --s) {
      chain_step& made = step(s);
      made.vectors = small_divisor(vectors_in_row(s));
      if (s < loads) continue;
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

    header.loads = loads;
    header.buffers = stores_ ? last() + 1 : last();
    header.inner_first = next;
    header.inner_rows = inner_tiles(0);
    header.inner_cols = inner_tiles(1);
    header.tiles = static_cast<unsigned>(tile_count());
    header.tiles_across = divisor(tiles_along(1));
    header.tiles_down = divisor(tiles_along(0));
  }

  [[nodiscard]] double tile_count() const {
    stage_axis const* const axes = stage(last()).axes;
    return std::round(stage(last()).pixels / axes[0].size / axes[1].size) * tiles_along(0) *
           tiles_along(1);
  }
  [[nodiscard]] int end_of(int s) const {
    chain_step const& own = steps.data()[s];
    return own.offset + own.rows.count * own.pitch;
  }

  // Whether an inner tile runs step `s` on its own.
  [[nodiscard]] bool runs_inside(int s) const {
    return inlined_into_.data()[s] == 0 || inlined_into_.data()[s] == s;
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

  // Steps are inlined if nothing else reads them, and all lie on one grid.
  void choose_inlining() {
    for (int s = last(); s >= loads; --s) {
      std::vector<int> const& earlier = stage(s).inlined;
      auto const may_inline = [&](int index) {
        int const own = step_of(index);
        if (own < loads || inlined_into_.data()[own] != 0 || !suits_patches(own)) return false;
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

  // Whether the pass can be direct; see chain_header.
  bool find_images() {
    stage_axis const& reads = stage(last()).axes[1];
    bool const is_one_step = inlines.back() ? std::ssize(stage(last()).inlined) == last() - loads
                                            : stage(last()).may_be_direct && last() == loads;
    bool is_direct =
        is_one_step && suits_patches(last()) &&
        (reads.corner + axis(last(), 1).first * reads.step) % (reads.patch * reads.step) == 0;
    image_steps.fill(-1);
    for (int s = loads; s <= last(); ++s) {
      int k = stage(s).is_repeat ? repeated_image : 0;
      for (int const input : stage(s).inputs) {
        int& image = image_steps.data()[k++];
        if (input == stage_outline::no_input || step_of(input) >= loads) continue;
        is_direct &= all_[input].is_aligned && (image < 0 || image == step_of(input));
        image = step_of(input);
      }
    }
    return is_direct;
  }

  // The buffers that inlined steps read must last until step `s`. Where that writes the sink, no
  // other step runs in between unless it computes such a buffer.
  void keep_for_inlined(int input, int s) {
    std::vector<int> const& earlier = stage(s).inlined;
    bool const runs_alone = !has_buffer(s) && std::ssize(earlier) == s - loads;
    if (runs_alone || std::ranges::count(earlier, stages.data()[input]) != 0) return;
    last_reader_.data()[input] = max(last_reader_.data()[input], s);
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

  [[nodiscard]] bool suits_patches(int s) const {
    stage_axis const* const reads = stage(s).axes;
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

  [[nodiscard]] double memory_clocks() const {
    double bytes = stage(last()).pixel_bytes * stage(last()).pixels;
    for (int s = 0; s < loads; ++s) {
      double const scale = static_cast<double>(axis(s, 0).stride) * axis(s, 1).stride /
                           (static_cast<double>(axis(last(), 0).stride) * axis(last(), 1).stride);
      bytes += stage(s).pixel_bytes * stage(last()).pixels * scale;
    }
    return bytes / (limits_->sm_bytes_per_clock * limits_->gpu.multiprocessors);
  }

  // The instructions of all of a block's threads, and those of its busiest one.
  struct block_work {
    double lanes = 0;
    double serial = 0;

    void add(int items, int each) {
      lanes += busy_threads(items) * each + block_size * tuning::step_instructions;
      serial += ceil_div(items, block_size) * each + tuning::step_instructions;
    }
  };

  // Warps that wait at the barrier leave their issue slots to other blocks only in part.
  static int busy_threads(int items) {
    return (round_up(items, warp_size) + round_up(items, block_size)) / 2;
  }

  [[nodiscard]] int patch_rows(int s, bool is_inner) const {
    return is_inner && inlines.data()[s] ? stage(s).rows_inlined : stage(s).axes[0].patch;
  }

  void add_step(block_work& work, int s, bool is_inner) const {
    stage_outline const& own = stage(s);
    bool const is_inlined = is_inner && inlines.data()[s];
    double const doubted = limits_->is_lean ? tuning::lean_doubt : 1;
    int const cost = is_inlined
                         ? own.cost_inlined + static_cast<int>(doubted / 2 * own.doubt_inlined)
                         : own.cost;
    int const cols = is_inner && shuffles(s) ? lanes(s) * own.axes[1].patch : axis(s, 1).count;
    int const patch = suits_patches(s) ? patch_rows(s, is_inner) * own.axes[1].patch : 1;
    int const items = axis(s, 0).count * cols / patch;
    work.add(items, (patch == 1 ? 2 : 1) * (patch * cost + tuning::patch_instructions));
    work.lanes +=
        doubted * own.doubt * (busy_threads(items) * patch - axis(s, 0).stride * axis(s, 1).stride);
  }

  // Sets `clocks`.
  void estimate() {
    block_work edge;
    block_work inner;
    for (int s = 0; s < loads; ++s)
      edge.add(axis(s, 0).count * vectors_in_row(s), tuning::vector_instructions);
    if (stores_)
      edge.add(axis(last(), 0).count * vectors_in_row(last()), tuning::vector_instructions);
    if (!header.is_direct) inner = edge;
    for (int s = loads; s <= last(); ++s) {
      add_step(edge, s, false);
      edge.add(block_size, tuning::edge_instructions);
      if (runs_inside(s)) add_step(inner, s, true);
    }

    double const sms = limits_->gpu.multiprocessors;
    double const blocks =
        static_cast<double>(limits_->gpu.resident_blocks(shared_bytes, limits_->blocks_per_sm)) /
        sms;
    double const per_sm = std::ceil(tile_count() / sms);
    auto const latency = [](block_work const& work) {
      return tuning::load_clocks + 2 * work.serial;
    };
    auto const all_tiles = [&](block_work const& work, double exposed) {
      return max(per_sm / blocks * latency(work),
                 overlapped_clocks(memory_clocks(),
                                   per_sm * work.lanes / tuning::sm_lanes_per_clock, exposed));
    };
    double const exposed = tuning::exposed_at_barriers / blocks;
    double const inside = max(inner_tiles(0).size(), 0) *
                          static_cast<double>(max(inner_tiles(1).size(), 0)) / tiles_along(0) /
                          tiles_along(1);
    clocks = tuning::launch_clocks +
             max(tuning::load_clocks + tuning::lone_clocks * edge.serial,
                 std::lerp(all_tiles(edge, exposed),
                           all_tiles(inner, header.is_direct ? tuning::exposed_share : exposed),
                           inside));
  }

  stage_outline const* all_;
  chain_limits const* limits_;
  bool stores_;
  int loads = 0;
  std::vector<int> inlined_into_;  // for each step, or 0
  std::vector<int> step_of_;       // for each stage
  std::vector<int> last_reader_;
  std::vector<need> needs_;
};

}  // namespace furrow::detail
