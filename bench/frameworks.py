"""Times the chains of `./dev bench compose/` under torch.compile and jax.jit, on 8192x8192 floats.

Usage: frameworks.py [SIDE]

Needs PyTorch and JAX, each with a GPU. Every job compiles in a process of its own, and then they
are timed one at a time: the median of 11 runs by the wall clock, each of ten calls and a wait.
"""

import importlib
import math
import multiprocessing
import os
import statistics
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from typing import Any

Array = Any
Window = Callable[[int, int], Array]

RUNS = 11
CALLS = 10
STEPS = 96
STEEP = 720.0


@dataclass(frozen=True)
class Library:
    upload: Callable[[Array], Array]
    compile: Callable[[Callable[..., Array]], Callable[..., Array]]
    clamp_pad: Callable[[Array], Array]
    # Compiles where(mask(image)), given that function and how many pixels it sets.
    positions: Callable[[Callable[..., Array], int], Callable[..., Array]]
    wait: Callable[[Array], None]

    def window(self, image: Array) -> Window:
        padded = self.clamp_pad(image)
        rows, cols = image.shape
        return lambda y, x: padded[1 + y : 1 + y + rows, 1 + x : 1 + x + cols]


def torch_library() -> Library:
    import torch

    def compile_whole(f: Callable[..., Array]) -> Any:
        return torch.compile(f, fullgraph=True, dynamic=False)

    def positions(mask: Callable[..., Array], _count: int) -> Callable[..., Array]:
        compiled = compile_whole(mask)
        return lambda image: torch.nonzero(compiled(image))

    return Library(
        upload=lambda a: torch.from_numpy(a).cuda(),
        compile=compile_whole,
        clamp_pad=lambda a: torch.nn.functional.pad(a[None], (1, 1, 1, 1), mode="replicate")[0],
        positions=positions,
        wait=lambda _: torch.cuda.synchronize(),
    )


def jax_library() -> Library:
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    import jax

    return Library(
        upload=lambda a: jax.device_put(a, jax.devices("gpu")[0]),
        compile=jax.jit,
        clamp_pad=lambda a: jax.numpy.pad(a, 1, mode="edge"),
        positions=lambda mask, count: jax.jit(lambda a: jax.numpy.argwhere(mask(a), size=count)),
        wait=jax.block_until_ready,
    )


LIBRARIES = {"torch.compile": torch_library, "jax.jit": jax_library}


def blur(w: Window) -> Array:
    left, middle, right = (w(-1, x) + 2 * w(0, x) + w(1, x) for x in (-1, 0, 1))
    return (left + 2 * middle + right) / 16


def laplacian(w: Window) -> Array:
    return w(-1, 0) + w(1, 0) + w(0, -1) + w(0, 1) - 4 * w(0, 0)


def is_steep(w: Window) -> Array:
    across = w(-1, 1) + 2 * w(0, 1) + w(1, 1) - w(-1, -1) - 2 * w(0, -1) - w(1, -1)
    down = w(1, -1) + 2 * w(1, 0) + w(1, 1) - w(-1, -1) - 2 * w(-1, 0) - w(-1, 1)
    return across * across + down * down > STEEP * STEEP


def two_stencils(lib: Library, image: Array) -> Callable[[], Array]:
    f = lib.compile(lambda a: blur(lib.window(blur(lib.window(a)))))
    return lambda: f(image)


def energy(lib: Library, image: Array) -> Callable[[], Array]:
    f = lib.compile(lambda a: (laplacian(lib.window(a)) ** 2).sum())
    return lambda: f(image)


def edges(lib: Library, image: Array) -> Callable[[], Array]:
    def mask(a: Array) -> Array:
        return is_steep(lib.window(blur(lib.window(a))))

    f = lib.positions(mask, int(mask(image).sum()))
    return lambda: f(image)


def gray_scott(lib: Library, image: Array) -> Callable[[], Array]:
    def step(u: Array, v: Array) -> tuple[Array, Array]:
        reaction = u * v * v
        return (
            0.16 * laplacian(lib.window(u)) + 0.965 * u + 0.035 - reaction,
            0.08 * laplacian(lib.window(v)) + 0.905 * v + reaction,
        )

    f, u, v = lib.compile(step), abs(image) / 256, abs(image) / 1024
    return lambda: f(u, v)


def jacobi(steps_at_once: int) -> Callable[[Library, Array], Callable[[], Array]]:
    def job(lib: Library, image: Array) -> Callable[[], Array]:
        def steps(a: Array) -> Array:
            for _ in range(steps_at_once):
                w = lib.window(a)
                a = (w(-1, 0) + w(1, 0) + w(0, -1) + w(0, 1)) / 4
            return a

        def all_steps() -> Array:
            a = image
            for _ in range(STEPS // steps_at_once):
                a = f(a)
            return a

        f = lib.compile(steps)
        return all_steps

    return job


JOBS = {
    "two_stencils": two_stencils,
    "energy": energy,
    "edges": edges,
    "gray_scott/1": gray_scott,
    "iterate, 1 step compiled": jacobi(1),
    "iterate, 2 steps compiled": jacobi(2),
}


def measure(library: str, job: str, side: int, ready: Any, turn: Any) -> tuple[float, float]:
    """Returns the seconds of a call, and a sum over its result."""
    try:
        random = importlib.import_module("numpy.random").default_rng(0)
        lib = LIBRARIES[library]()
        image = lib.upload((2 * random.integers(0, 256, (side, side), "int16") - 255).astype("f"))
        call = JOBS[job](lib, image)
        result = call()
        total = float((abs(result[0] if isinstance(result, tuple) else result) * 1.0).sum())
    finally:
        ready.wait()

    def run() -> float:
        start = time.perf_counter()
        for _ in range(calls - 1):
            call()
        lib.wait(call())
        return (time.perf_counter() - start) / calls

    calls = 1 if job.startswith("iterate") else CALLS
    with turn:
        return statistics.median([run() for _ in range(1 + RUNS)][1:]), total


def main() -> None:
    side = int(sys.argv[1]) if len(sys.argv) > 1 else 8192
    context = multiprocessing.get_context("spawn")
    count = len(JOBS) * len(LIBRARIES)
    with context.Manager() as shared, ProcessPoolExecutor(count, context) as pool:
        ready, turn = shared.Barrier(count), shared.Lock()
        started = {
            job: [pool.submit(measure, library, job, side, ready, turn) for library in LIBRARIES]
            for job in JOBS
        }
        print(f"{'':<26}", *(f"{library:>14}" for library in LIBRARIES))
        for job, futures in started.items():
            times, totals = zip(*(future.result() for future in futures), strict=True)
            if not math.isclose(*totals, rel_tol=1e-3):
                sys.exit(f"the libraries disagree on {job}: {totals}")
            print(f"{job:<26}", *(f"{seconds * 1e3:11.3f} ms" for seconds in times), flush=True)


if __name__ == "__main__":
    main()
