"""How the benchmarks take a time and print a table."""

import os
import secrets
import sys
import time
from pathlib import Path

from kinesep.motion import memo

# The methods were developed on seeds below 100.
SEED = int(os.environ.setdefault("KINESEP_SEED", str(100 + secrets.randbelow(10**6))))
# The tests' file writers, plain NumPy baseline and browser driver serve here too.
sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))


def timed(job, *arguments, **options):
    """Seconds and outcome of one run."""
    memo.forget()  # or a repeat would skip the check for motion
    time.sleep(0.2)  # lets the BLAS threads of the run before go to sleep
    start = time.perf_counter()
    outcome = job(*arguments, **options)
    return time.perf_counter() - start, outcome


def best_seconds(job, *arguments, repeats=3, **options):
    """A job that takes over two seconds is not repeated."""
    times = [timed(job, *arguments, **options)[0]]
    while len(times) < repeats and min(times) < 2:
        times.append(timed(job, *arguments, **options)[0])
    return min(times)


class Table:
    """Seconds by row and column, printed in Markdown. A pair of times shares a cell."""

    def __init__(self, corner):
        self._corner, self._rows, self._columns = corner, {}, {}

    def put(self, row, column, *seconds):
        self._columns[column] = None
        cell = " / ".join(f"{float(f'{value:.2g}'):g}" for value in seconds)
        self._rows.setdefault(row, {})[column] = cell
        print(f"{row}, {column}: {cell}", file=sys.stderr, flush=True)

    def __str__(self):
        lines = [[self._corner, *self._columns], ["---"] * (1 + len(self._columns))]
        for row, cells in self._rows.items():
            lines.append([row, *(cells.get(column, "") for column in self._columns)])
        return "".join(f"| {' | '.join(line)} |\n" for line in lines)
