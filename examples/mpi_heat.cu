// Heat spreads over a plate that is shared among MPI ranks. Each holds a band of rows and a halo,
// trades the halo with its neighbours, and computes its own region.

#include <mpi.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <furrow/launch.cuh>
#include <furrow/stencil.cuh>
#include <iomanip>
#include <iostream>
#include <numeric>
#include <stdexcept>
#include <utility>
#include <vector>

#include "support/executor.hpp"

constexpr char const* usage = R"([--size COLSxROWS] [--steps N] [--cpu | --gpu]

  --size COLSxROWS   of the plate, with a row for each rank at least (default: 200x100)
  --steps N          (default: 100)
  --cpu, --gpu       where to run (default: on the GPU if there is one))";

struct first_temperature {
  fw::index_t first_row;
  __host__ __device__ double operator()(fw::index_t row, fw::index_t col) const {
    return static_cast<double>((first_row + row) * col % 101);
  }
};

struct diffuse {
  __host__ __device__ double operator()(fw::window<double, 1> t) const {
    return (t(-1, 0) + t(1, 0) + t(0, -1) + t(0, 1) + 4 * t(0, 0)) / 8;
  }
};

/// One rank's rows. It also holds a row of each neighbour; at the plate's own edges, the sampler's
/// border takes that place.
struct share {
  int above;  // ranks, or MPI_PROC_NULL
  int below;
  fw::index_t first_row;
  fw::rect own;  // among the rows held
  fw::shape2 held;

  share(fw::shape2 plate, int rank, int ranks)
      : above{rank > 0 ? rank - 1 : MPI_PROC_NULL},
        below{rank + 1 < ranks ? rank + 1 : MPI_PROC_NULL},
        first_row{plate.rows * rank / ranks},
        own{rank > 0 ? 1 : 0, 0, plate.rows * (rank + 1) / ranks - first_row, plate.cols},
        held{own.row + own.rows + (rank + 1 < ranks ? 1 : 0), plate.cols} {}
};

/// Sends one row to `neighbour`, and receives another from it. Rows pass through host memory, so
/// MPI need not know CUDA.
template <class Ex, class Plate>
void trade(Ex ex, Plate& rows, int neighbour, fw::index_t sent, fw::index_t received) {
  if (neighbour == MPI_PROC_NULL) return;
  auto row = fw::download(ex, rows.row(sent));
  MPI_Sendrecv_replace(row.data(), static_cast<int>(row.size()), MPI_DOUBLE, neighbour, 0,
                       neighbour, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  fw::copy(ex, row, rows.row(received));
}

/// The temperatures of this rank's own rows after `steps`.
template <class Ex>
auto simulate(Ex ex, share const& mine, std::int64_t steps) {
  auto now = fw::make_array<double>(ex, mine.held);
  auto next = fw::make_array<double>(ex, mine.held);
  fw::tabulate(ex, now.sub(mine.own), first_temperature{mine.first_row});
  for (std::int64_t step = 0; step < steps; ++step) {
    trade(ex, now, mine.above, 1, 0);
    trade(ex, now, mine.below, mine.held.rows - 2, mine.held.rows - 1);
    fw::stencil<1>(ex, fw::sampler(now, fw::border::clamp).region(mine.own), next.sub(mine.own),
                   diffuse{});
    std::swap(now, next);
  }
  return fw::download(ex, now.sub(mine.own));
}

template <class Ex>
void heat(Ex ex, fw::shape2 plate, std::int64_t steps, int rank, int ranks) {
  auto const part = simulate(ex, share{plate, rank, ranks}, steps);

  std::vector<int> counts;
  std::vector<int> starts;
  for (int other = 0; other < ranks; ++other) {
    share const theirs{plate, other, ranks};
    counts.push_back(static_cast<int>(theirs.own.rows * plate.cols));
    starts.push_back(static_cast<int>(theirs.first_row * plate.cols));
  }
  std::vector<double> all(rank == 0 ? static_cast<std::size_t>(plate.rows * plate.cols) : 0);
  MPI_Gatherv(part.data(), static_cast<int>(part.size()), MPI_DOUBLE, all.data(), counts.data(),
              starts.data(), MPI_DOUBLE, 0, MPI_COMM_WORLD);
  if (rank != 0) return;

  auto const alone = simulate(ex, share{plate, 0, 1}, steps);
  examples::expect(std::equal(all.begin(), all.end(), alone.data()),
                   "the result is that of a single process");
  std::cout << "ranks: " << ranks << std::setprecision(17) << "\nhottest: " << std::ranges::max(all)
            << "\ntotal heat: " << std::accumulate(all.begin(), all.end(), 0.0) << '\n';
}

/// Gives the ranks on a machine its GPUs in turn.
void choose_device() {
  MPI_Comm machine = MPI_COMM_NULL;
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
  int local_rank = 0;
  MPI_Comm_rank(machine, &local_rank);
  MPI_Comm_free(&machine);
  if (!fw::gpu::available()) return;
  int devices = 0;
  fw::check(cudaGetDeviceCount(&devices));
  fw::check(cudaSetDevice(local_rank % devices));
}

int main(int argc, char** argv) {
  // fw::cpu runs OpenMP threads, though only this thread calls MPI.
  int threads = MPI_THREAD_SINGLE;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threads);
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  if (rank != 0 && std::freopen("/dev/null", "w", stdout) == nullptr)
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);

  int const status = examples::run(argc, argv, usage, [&](examples::options& given) {
    auto const [cols, rows] = given.size("--size").value_or(std::pair{200, 100});
    auto const steps = given.integer("--steps", 0, INT32_MAX).value_or(100);
    auto const wanted = examples::take_processor(given);
    given.finish();
    if (threads < MPI_THREAD_FUNNELED) {
      throw std::runtime_error{"this MPI allows no threads: it lacks MPI_THREAD_FUNNELED"};
    }
    if (rows < ranks || rows * cols > INT32_MAX) {
      throw std::invalid_argument{
          "--size needs a row for each rank, and under 2^31 points for MPI to gather"};
    }
    if (wanted != examples::processor::cpu) choose_device();
    fw::shape2 const plate{rows, cols};
    examples::with_executor(wanted, [&](auto ex) { heat(ex, plate, steps, rank, ranks); });
  });
  // The other ranks may be waiting for this one.
  if (status != EXIT_SUCCESS) MPI_Abort(MPI_COMM_WORLD, status);
  MPI_Finalize();
}
