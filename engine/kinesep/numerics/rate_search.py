"""Least squares for curves that are linear in up to three columns, once one or two rates are fixed.

A rate is a row of a table. Every 64th row is tried, and the best is then refined by halving.
"""

import numpy as np

from kinesep.numerics.compiled import compiled, dot, inlined, inner

STRIDE = 64
_DEPENDENT = 1e-11


@inlined
def _solved(gram: tuple, along: tuple, kept: int) -> tuple[float, float, float]:
    """By Cramer's rule, for the columns whose bits are set. `gram` is the upper triangle."""
    p, q, r = kept & 1, (kept >> 1) & 1, (kept >> 2) & 1
    a, d, f = gram[0] if p else 1.0, gram[3] if q else 1.0, gram[5] if r else 1.0
    b, c, e = gram[1] * p * q, gram[2] * p * r, gram[4] * q * r
    u, v, w = along[0] * p, along[1] * q, along[2] * r
    minors = d * f - e * e, c * e - b * f, b * e - c * d, b * c - a * e
    determinant = a * minors[0] + b * minors[1] + c * minors[2]
    if not determinant > _DEPENDENT * a * d * f:
        return -1.0, -1.0, -1.0
    scale = 1 / determinant
    return (
        (minors[0] * u + minors[1] * v + minors[2] * w) * scale,
        (minors[1] * u + (a * f - c * c) * v + minors[3] * w) * scale,
        (minors[2] * u + minors[3] * v + (a * d - b * b) * w) * scale,
    )


@inlined
def _best(gram: tuple, along: tuple, signed: bool) -> tuple[float, float, float, float]:
    """The energy explained, and the amounts. None is negative but the last, if it is `signed`."""
    best, present = (0.0, 0.0, 0.0, 0.0), 4 + (gram[0] > 0) + 2 * (gram[3] > 0)
    kept = present
    while kept:
        x, y, z = _solved(gram, along, kept)
        gain = x * along[0] + y * along[1] + z * along[2]
        if x >= 0 and y >= 0 and (z >= 0 or signed):
            if kept == present:
                return gain, x, y, z
            if gain > best[0]:
                best = gain, x, y, z
        kept = (kept - 1) & present
    return best


@inlined
def _peak(before: float, here: float, after: float) -> float:
    """Of the parabola through three values, so that the table's steps do not show."""
    bend = 2 * here - before - after
    return (
        here + (after - before) ** 2 / (8 * bend)
        if bend > 0 and max(before, after) <= here
        else here
    )


@inner
def _last_rate(
    curve: np.ndarray,
    direct: np.ndarray,
    other: np.ndarray,
    table: np.ndarray,
    products: np.ndarray,
    signed: bool,
) -> tuple[float, int, float, float, float]:
    """With `direct` and `other` held. `products` are each row's with `direct` and with itself."""
    held = dot(direct, direct), dot(direct, other), dot(other, other)
    u, v = dot(curve, direct), dot(curve, other)
    best, centre, step, sides = (-1.0, 0.0, 0.0, 0.0), 0, STRIDE, (np.inf, np.inf)
    first, stop, stride, middle = 0, len(table), STRIDE, 0.0
    while step:
        for row in range(first, stop, stride):
            if 0 <= row < len(table):
                across = dot(other, table[row]) if held[2] else 0.0
                gram = held[0], held[1], products[row, 0], held[2], across, products[row, 1]
                found = _best(gram, (u, v, dot(curve, table[row])), signed)
                if step == 1:
                    sides = sides[1], found[0]
                if found[0] > best[0]:
                    best, centre = found, row
        step //= 2
        first, stop, stride = centre - step, centre + step + 1, 2 * step
        middle = best[0] if step else middle
    return max(_peak(sides[0], middle, sides[1]), best[0]), centre, best[1], best[2], best[3]


@compiled
def search(
    first: int,
    stop: int,
    curves: np.ndarray,
    weights: np.ndarray,
    direct: np.ndarray,
    table: np.ndarray,
    products: np.ndarray,
    has_two_rates: bool,
    signed: bool,
    out: np.ndarray,
) -> None:
    """Each row of `out` gets the squared residual, three amounts, and the two rates' rows.

    `curves` is (frames, n). `direct` and `table` are already multiplied by the `weights`.
    """
    curve, nothing = np.empty(len(weights)), np.zeros(len(weights))
    for n in range(first, stop):
        for frame in range(len(weights)):
            curve[frame] = curves[frame, n] * weights[frame]
        energy = dot(curve, curve)
        if energy == 0 or not np.isfinite(energy):
            continue
        best, centre, step = (-1.0, 0, 0.0, 0.0, 0.0), 0, STRIDE
        low, high, stride = 0, len(table) if has_two_rates else 1, STRIDE
        while step:
            for row in range(low, high, stride):
                if 0 <= row < len(table):
                    other = table[row] if has_two_rates else nothing
                    found = _last_rate(curve, direct, other, table, products, signed)
                    if found[0] > best[0]:
                        best, centre = found, row
            step = step // 2 if has_two_rates else 0
            low, high, stride = centre - step, centre + step + 1, 2 * step
        out[n, 0], out[n, 1], out[n, 2], out[n, 3] = energy - best[0], best[2], best[3], best[4]
        out[n, 4], out[n, 5] = centre, best[1]
