// Compares compact, split, partition, where and count with the standard library on one input.
#pragma once

#include <algorithm>
#include <functional>
#include <furrow/compact.cuh>
#include <furrow/engine/compact/layout.hpp>
#include <iterator>
#include <vector>

#include "support/arena.hpp"
#include "support/functions.hpp"
#include "support/thinned.hpp"

struct scenario {
  fw::shape2 shape;
  int kept_in_256 = 128;
  index_t in_offset = 0;  // each in units of the item's alignment
  index_t out_offset = 0;
  index_t padding = 0;
};

/// Writes as many of `items` as fit to the start of a mirror.
template <class T, class Space>
void expect(placed<T, Space> const& out, std::vector<T> const& items) {
  for (index_t i = 0; i < std::min(std::ssize(items), out.view.size()); ++i)
    out.set(i, items[as_size(i)]);
}

template <class T, class Pred>
std::vector<T> filtered(std::vector<T> const& items, Pred pred) {
  std::vector<T> kept;
  for (T const& item : items) {
    if (pred(item)) kept.push_back(item);
  }
  return kept;
}

template <class T, class Ex>
void check_scenarios(Ex ex, std::vector<scenario> const& scenarios) {
  constexpr index_t unit = alignof(T);
  index_t most = 0;
  for (scenario const& s : scenarios) {
    most = std::max(most, s.shape.rows * (s.shape.cols * (5 * bytes_of<T> + 4) + s.padding * unit));
  }
  // Small scenarios share a comparison, which on the GPU costs more than they do.
  index_t const room = std::max<index_t>(most + 4096, 1 << 18);
  arena<Ex> memory(room);
  memory.publish();
  index_t used = 0;

  for (scenario const& s : scenarios) {
    index_t const size = s.shape.rows * s.shape.cols;
    index_t const needed = size * (5 * bytes_of<T> + 4) + s.shape.rows * s.padding * unit + 4096;
    INFO(sizeof(T), "-byte items, at or before ", s.shape.rows, "x", s.shape.cols, " keeping ",
         s.kept_in_256, "/256, offsets ", s.in_offset, " and ", s.out_offset, ", padding ",
         s.padding);
    if (used + needed > room) {
      REQUIRE_MIRRORED(memory);
      memory = arena<Ex>(room, static_cast<unsigned>(size));
      memory.publish();
      used = 0;
    }
    used += needed;

    keeps const pred{s.kept_in_256};
    auto const output = [&](index_t shift) {
      return memory.template items<T>(size, (s.out_offset + shift) % 16 * unit);
    };
    auto const in = memory.template rows<T>(s.shape, s.in_offset * unit, s.padding * unit);
    auto const out = output(0);
    auto const yes = output(1);
    auto const no = output(s.in_offset);
    auto const both = output(2);
    auto const at = memory.template items<int>(size, s.out_offset * 4);

    std::vector<T> const items = in.items();
    std::vector<T> const kept = filtered(items, pred);
    std::vector<T> const rejected = filtered(items, std::not_fn(pred));
    std::vector<T> ordered = kept;
    for (T const& item : rejected) ordered.push_back(item);
    std::vector<int> positions;
    for (int i = 0; i < size; ++i) {
      if (pred(items[as_size(i)])) positions.push_back(i);
    }
    expect(out, kept);
    expect(yes, kept);
    expect(no, rejected);
    expect(both, ordered);
    expect(at, positions);

    REQUIRE(fw::compact(ex, in.view, out.line(), pred).size() == std::ssize(kept));
    auto const [passed, failed] = fw::split(ex, in.view, yes.line(), no.line(), pred);
    REQUIRE(passed.size() == std::ssize(kept));
    REQUIRE(failed.size() == std::ssize(rejected));
    auto const [front, back] = fw::partition(ex, in.view, both.line(), pred);
    REQUIRE(front.size() == std::ssize(kept));
    REQUIRE(back.data() == front.data() + front.size());
    REQUIRE(back.size() == std::ssize(rejected));
    REQUIRE(fw::where(ex, in.view, at.line(), pred).size() == std::ssize(kept));
    REQUIRE(fw::count(ex, in.view, pred) == std::ssize(kept));

    if (s.padding == 0) {
      fw::view1d<T, typename Ex::space> const same{in.view.data(), size};
      REQUIRE(fw::compact(ex, in.view, same, pred).size() == std::ssize(kept));
      expect(in, kept);
    }
  }
  REQUIRE_MIRRORED(memory);
}

/// Sizes on and beside the edges of packets, a warp's accesses, its items and tiles, then pitched
/// shapes.
template <class T>
std::vector<scenario> edge_scenarios() {
  using tile = fw::detail::warp_shape<fw::detail::tuple<fw::detail::plane<T const>>,
                                      fw::detail::tuning::compact_thread_bytes>;
  constexpr index_t of_warp = tile::items;
  std::vector<scenario> all{{{0, 5}}, {{5, 0}}, {{1, 0}}};
  int turn = 0;
  for (index_t const edge : {index_t{tile::length}, index_t{32} * tile::length, of_warp,
                             2 * of_warp, 8 * of_warp, 16 * of_warp}) {
    for (index_t const size : {edge - 1, edge, edge + 1}) {
      all.push_back({{1, size}});
      all.push_back({{1, size}, 128, ++turn % 16, turn * 5 % 16});
    }
  }
  for (int const kept : {0, 3, 253, 256}) all.push_back({{1, 9 * of_warp + 5}, kept, kept % 3, 1});
  for (index_t const cols :
       {index_t{1}, index_t{tile::length} + 1, of_warp / 3, of_warp + of_warp / 2}) {
    all.push_back(
        {{std::min<index_t>(9 * of_warp / cols + 1, 2100), cols}, 128, 0, 0, 16 - cols % 16});
    all.push_back({{5, cols}, 200, 3, 2, 1});
  }
  return all;
}

/// Every misalignment of the input against every one of the output.
template <class T>
std::vector<scenario> misaligned_scenarios() {
  std::vector<scenario> all;
  for (index_t in = 0; in * index_t{alignof(T)} < 16; ++in) {
    for (index_t out = 0; out * index_t{alignof(T)} < 16; ++out)
      all.push_back({{1, 600 + in + out}, 128, in, out});
  }
  return thinned(all);
}

template <class T>
std::vector<scenario> random_scenarios(int count) {
  std::mt19937 random(sizeof(T));
  auto const draw = [&](index_t bound) {
    return static_cast<index_t>(random() % static_cast<u64>(bound));
  };
  std::vector<scenario> all;
  for (int i = 0; i < count; ++i) {
    index_t const cols = 1 + draw(index_t{2} << draw(17)) / bytes_of<T>;
    index_t const rows = draw(2) == 0 ? 1 : 1 + draw(100'000 / bytes_of<T> / cols + 2);
    all.push_back(
        {{rows, cols}, static_cast<int>(draw(257)), draw(16), draw(16), draw(2) * draw(20)});
  }
  return all;
}
