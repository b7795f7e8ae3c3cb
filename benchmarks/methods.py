"""Each method's whole fit through each interface, beside scikit-learn on the same study.

On a page, a cell gives the seconds to the first repaint and to the last.
"""

import tempfile
import warnings
from pathlib import Path

from inputs import phantom, saved
from interfaces import ENDED, command, screens
from peers import fastica, nmf
from timing import Table, best_seconds

import kinesep as ks

# Whether the methods are signed, the study, and r_max.
CASES = (
    (False, "50 x 50 x 50", 4),
    (False, "128 x 128 x 180", 6),
    (True, "64 x 64 x 200", 8),
    (True, "60,000 x 300", 20),
)


def suited(signed):
    return [name for name, method in ks.METHODS.items() if method.signed == signed]


def without_a_page(table, folder, signed, size, rank):
    sequence, peer = phantom(size).sequence, fastica if signed else nmf
    for name in suited(signed):
        ks.warm_up(name)
        row = f"`{name}`, {size}"
        # A new offset each time, so that no SVD is reused.
        copies = [sequence + step * signed for step in range(3)]
        seconds = best_seconds(lambda: ks.separate(copies.pop(), name, r_max=rank))  # noqa: B023
        table.put(row, "Python", seconds)
        flags = ("--overwrite", "--method", name, "--r-max", rank)
        run = ("kinesep", "run", saved(size, folder), "-o", folder / "fit.nc", *flags)
        table.put(row, "Command", best_seconds(command, *run, repeats=1))
    label = "FastICA" if signed else "NMF"
    table.put(f"{label}, {size}", "Python", best_seconds(peer, sequence, rank))


def on_a_page(table, folder, page, screen, signed, size, rank):
    screen.open_study(saved(size, folder))
    for name in suited(signed):
        screen.use(name)
        screen.time(screen.option("r_max").fill, str(rank - 1), until=ENDED)
        seconds = screen.time(screen.option("r_max").press, "ArrowRight", until=ENDED)
        table.put(f"`{name}`, {size}", page, *seconds)


def main():
    warnings.simplefilter("ignore")
    table = Table("Method and study")
    with tempfile.TemporaryDirectory() as name:
        for case in CASES:
            without_a_page(table, Path(name), *case)
        for page, screen in screens():
            for case in CASES:
                on_a_page(table, Path(name), page, screen, *case)
    print(table)


if __name__ == "__main__":
    main()
