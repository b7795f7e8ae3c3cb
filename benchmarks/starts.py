"""Cold starts, a cohort, and a server's memory over many slider moves."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil
from inputs import RENOGRAM, VOLUME, saved
from interfaces import PAGES, chromium, command, opened, screens
from timing import SEED, Table, best_seconds

import kinesep as ks


def commands(table, folder):
    def python(code):
        return best_seconds(subprocess.run, [sys.executable, "-c", code], check=True)

    table.put("Python alone", "Seconds", python(""))
    table.put(
        "Importing xarray, SciPy and numba", "Seconds", python("import xarray, scipy.linalg, numba")
    )
    table.put("`import kinesep`", "Seconds", python("import kinesep"))
    table.put("`kinesep --help`", "Seconds", best_seconds(command, "kinesep", "--help"))
    files = [folder / f"{number}.nc" for number in range(40)]
    for seed, file in enumerate(files, SEED):
        ks.save(ks.phantoms.renogram(rng=seed).sequence, file)
    for label, given, output in (("a renogram", files[:1], "fit.nc"), ("40", files, "cohort")):
        run = ("kinesep", "run", *given, "-o", folder / output, "--overwrite")
        table.put(f"`kinesep run` on {label}", "Seconds", best_seconds(command, *run))


def first_pictures(table, folder):
    small, large = saved(RENOGRAM, folder), saved(VOLUME, folder)
    cases = (
        ("a renogram", small, {}),
        ("a volume", large, {}),
        ("nothing compiled", small, {"NUMBA_CACHE_DIR": str(folder / "cache")}),
    )
    with chromium() as browser:
        for page in PAGES:
            for label, study, env in cases[: 3 if page == "Served" else 2]:
                with opened(browser, page, study, **env) as screen:
                    screen.wait_for_picture()
                    seconds = time.perf_counter() - screen.began
                    table.put(f"{page}: first picture, {label}", "Seconds", seconds)


def memory():
    for _, screen in screens(pages=["Served"]):
        processes = psutil.Process().children(recursive=True)
        (server,) = (p for p in processes if "kinesep-dashboard" in " ".join(p.cmdline()))
        for total, burst in ((20, 20), (220, 200), (420, 200)):
            for move in range(burst):
                screen.option("phi0").press("ArrowLeft" if move % 8 > 3 else "ArrowRight")
            screen.rest(1)
            print(f"Server after {total} slider moves: {server.memory_info().rss / 2**20:.0f} MB")


if __name__ == "__main__":
    table = Table("Start")
    with tempfile.TemporaryDirectory() as name:
        commands(table, Path(name))
        first_pictures(table, Path(name))
    print(table)
    memory()
