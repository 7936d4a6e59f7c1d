"""Asks the driver what it can run, so that a command knows before it installs or builds."""

import ctypes
import os
from functools import cache

from tools.shell import DevError, Version, dotted, say

OLDEST_CARD = (7, 5)
_CAPABILITY_ATTRIBUTES = (75, 76)  # CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR and _MINOR


def require(command: str) -> None:
    """Raises unless there is a GPU, and has the tests fail rather than skip if they find none."""
    if device_count() == 0:
        raise DevError(
            f"{command} needs a GPU of compute capability {dotted(OLDEST_CARD)} or newer, "
            "and the CUDA driver is missing or reports none"
        )
    os.environ["FURROW_REQUIRE_GPU"] = "1"


def device_count() -> int:
    """Of the cards that furrow can use."""
    return sum(card >= OLDEST_CARD for card in _cards())


@cache
def hide_old_cards() -> None:
    """Hides the cards that furrow cannot use from every program started from here on."""
    cards = _cards()
    if not (old := [dotted(card) for card in cards if card < OLDEST_CARD]):
        return
    # The driver numbers the cards in the order in which the variable lists them.
    listed = os.environ.get("CUDA_VISIBLE_DEVICES")
    names = listed.split(",") if listed else map(str, range(len(cards)))
    kept = [name for name, card in zip(names, cards, strict=False) if card >= OLDEST_CARD]
    os.environ["CUDA_VISIBLE_DEVICES"] = ",".join(kept)
    say(
        f"ignoring the GPU of compute capability {' and '.join(old)}, since furrow needs "
        f"{dotted(OLDEST_CARD)}{'' if kept else '; the CPU is used instead'}"
    )


def driver_cuda() -> Version:
    """The CUDA release that the driver belongs to."""
    number = ctypes.c_int(0)
    if driver := _driver():
        driver.cuDriverGetVersion(ctypes.byref(number))
    return number.value // 1000, number.value % 1000 // 10


def driver_too_old(toolkit: Version) -> bool:
    """Whether a toolkit's programs would miss a usable card. Minor releases do not matter."""
    return driver_cuda()[0] < toolkit[0] and device_count() > 0


@cache
def _cards() -> list[Version]:
    """The compute capability of each visible card."""
    driver = _driver()
    count = ctypes.c_int(0)
    if not driver or driver.cuInit(0) != 0 or driver.cuDeviceGetCount(ctypes.byref(count)) != 0:
        return []

    def attribute(ordinal: int, which: int) -> int:
        card, value = ctypes.c_int(0), ctypes.c_int(0)
        driver.cuDeviceGet(ctypes.byref(card), ordinal)
        driver.cuDeviceGetAttribute(ctypes.byref(value), which, card)
        return value.value

    return [tuple(attribute(i, a) for a in _CAPABILITY_ATTRIBUTES) for i in range(count.value)]


def _driver() -> ctypes.CDLL | None:
    try:
        return ctypes.CDLL("libcuda.so.1")
    except OSError:
        return None
