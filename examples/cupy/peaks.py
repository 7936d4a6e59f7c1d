"""furrow in a CuPy RawKernel: lists the peaks of an image, and compares them with CuPy's own.

NVRTC compiles the kernel when it is first called, so this needs no build step and no host compiler.
"""

from pathlib import Path

import cupy

INCLUDE = Path(__file__).resolve().parents[2] / "include"
TILE_ROWS, TILE_COLS = 16, 64

SOURCE = r"""
#include <furrow/device.cuh>

extern "C" __global__ void find_peaks(float const* pixels, fw::index_t rows, fw::index_t cols,
                                      fw::index2* peaks, fw::index_t room, fw::index_t* total) {
  fw::sampler const src(fw::view2d{pixels, fw::shape2{rows, cols}}, fw::border::mirror);
  fw::appender const next(fw::view1d{peaks, room}, fw::view1d{total, 1});

  __shared__ fw::halo_tile<float, TILE_ROWS, TILE_COLS, 1> tile;
  fw::block const all;
  tile.load(src, {blockIdx.y * TILE_ROWS, blockIdx.x * TILE_COLS});
  fw::appending(all, next, [&](auto& queue) {
    fw::for_each(all, {TILE_ROWS, TILE_COLS}, [&](int row, int col) {
      auto const w = fw::window_at<1>(tile, row, col);
      float const around = max(max(w(-1, 0), w(1, 0)), max(w(0, -1), w(0, 1)));
      if (w.index().row < rows && w.index().col < cols && w(0, 0) > around) queue.push(w.index());
    });
  });
}
"""

OPTIONS = ("-std=c++20", "-default-device", f"-I{INCLUDE}")
SIZES = (f"-DTILE_ROWS={TILE_ROWS}", f"-DTILE_COLS={TILE_COLS}")
KERNEL = cupy.RawKernel(SOURCE, "find_peaks", options=OPTIONS + SIZES)


def find_peaks(image: cupy.ndarray) -> cupy.ndarray:
    """The row and column of each pixel that is above its four neighbours, in any order."""
    pixels = cupy.ascontiguousarray(image, dtype=cupy.float32)
    rows, cols = pixels.shape
    # No two peaks touch, so at most every second pixel is one. An index2 is two 64-bit integers.
    peaks = cupy.empty(((pixels.size + 1) // 2, 2), dtype=cupy.int64)
    total = cupy.zeros(1, dtype=cupy.int64)
    tiles = (-(-cols // TILE_COLS), -(-rows // TILE_ROWS))
    KERNEL(tiles, (128,), (pixels, rows, cols, peaks, len(peaks), total))
    return peaks[: int(total[0])]


def main() -> None:
    image = cupy.random.default_rng(1).random((1001, 1500), dtype=cupy.float32)
    peaks = find_peaks(image)
    ordered = peaks[cupy.argsort(peaks[:, 0] * image.shape[1] + peaks[:, 1])]

    padded = cupy.pad(image, 1, mode="reflect")
    around = (padded[:-2, 1:-1], padded[2:, 1:-1], padded[1:-1, :-2], padded[1:-1, 2:])
    expected = cupy.argwhere(image > cupy.stack(around).max(axis=0))
    if not cupy.array_equal(ordered, expected):
        raise SystemExit(f"found {len(peaks)} peaks, which are not CuPy's {len(expected)}")
    print(f"{len(peaks)} peaks, the same as CuPy finds")


if __name__ == "__main__":
    main()
