"""Compares a checked build's times with those of a build under NDEBUG."""

from statistics import median

from results import Measurement, Results

# Below this, a launch hides what the checks cost.
LARGE_BYTES = 64 << 20


def ratios(unchecked: Results, checked: Results) -> list[tuple[Measurement, Measurement, float]]:
    """Each workload that both builds got right, and the checked time over the other."""
    later = {row.name: row for row in checked.rows if isinstance(row, Measurement)}
    return [
        (row, later[row.name], later[row.name].seconds / row.seconds)
        for row in unchecked.rows
        if isinstance(row, Measurement) and row.name in later
    ]


def summary(unchecked: Results, checked: Results) -> str:
    large = {
        row.name: ratio
        for row, _, ratio in ratios(unchecked, checked)
        if row.bytes_moved >= LARGE_BYTES
    }
    if not large:
        return "No workload moves 64 MiB or more."
    worst = max(large, key=large.__getitem__)
    return (
        f"Checked over NDEBUG, of the {len(large)} workloads that move 64 MiB or more: "
        f"{median(large.values()):.2f}x at the median, and {large[worst]:.2f}x at worst ({worst})"
    )
