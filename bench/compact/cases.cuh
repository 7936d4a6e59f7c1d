// The item types, sizes and selectivities that the compaction workloads cover.
#pragma once

#include <string>

#include "compact/peers.cuh"
#include "compact/reference.cuh"
#include "support/workload.cuh"

namespace bench {

template <class T>
struct batch {
  index_t count = gibibyte_of<T>().cols;
  unsigned percent_kept = 50;
};

/// Random items, an output as long as they are that must start with the kept ones, and a total.
template <class T>
selection<T> make_selection(trial& t, batch<T> which, extent scratch_size = scratch_extent) {
  auto const in = reference::random_items<T>(t, which.count, which.percent_kept);
  auto const expected = reference::kept(t, in);
  auto const out = t.allocate<T>(in.shape());
  t.expect(out, expected);
  t.moves(in.bytes() + expected.bytes());
  return {in, out, t.scalar_output(expected.size()), scratch{t.allocate<char>(scratch_size)}};
}

/// Adds run(t, batch<T>) under `family` for a gibibyte of each type, half kept; for the plain
/// types, with 1% and 99% kept; and for u8 and u32, at sizes from 64Ki to 64Mi items.
template <class Run>
void add_selections(std::string const& family, Run run) {
  auto const add_one = [&]<class T>(std::string const& name, batch<T> which) {
    add(family + "/" + name_of<T>() + "/" + name, [=](trial& t) { run(t, which); });
  };
  auto const add_selectivities = [&]<class T>(batch<T> usual) {
    add_one("half", usual);
    add_one("1pct", batch<T>{usual.count, 1});
    add_one("99pct", batch<T>{usual.count, 99});
  };
  auto const add_sizes = [&]<class T>(batch<T>) {
    for (index_t kibi = 64; kibi <= 64 * 1024; kibi *= 4) {
      auto const name =
          kibi < 1024 ? std::to_string(kibi) + "Ki" : std::to_string(kibi / 1024) + "Mi";
      add_one(name, batch<T>{kibi * 1024});
    }
  };

  add_selectivities(batch<u8>{});
  add_selectivities(batch<u16>{});
  add_selectivities(batch<u32>{});
  add_selectivities(batch<f32>{});
  add_selectivities(batch<u64>{});
  add_one("half", batch<u32x3>{});
  add_one("half", batch<u32x4>{});
  add_sizes(batch<u8>{});
  add_sizes(batch<u32>{});
}

}  // namespace bench
