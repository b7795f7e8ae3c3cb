"""Every benchmark in turn, each in a new process. Run it with nothing else running."""

import argparse
import os
import subprocess
import sys
from pathlib import Path

from timing import SEED, best_seconds

PARTS = (
    "methods",
    "files",
    "analyses",
    "actions",
    "starts",
    "scale",
    "paper_method",
    "spatiotemporal",
    "fmri",
    "real_studies",
    "scoreboard",
    "kidneys",
    "motion",
    "quantities",
    "kinetics",
    "stability",
)
# Where set, these hold OpenBLAS to an older processor, which would slow the peers too.
HANDICAPS = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
parser.add_argument("--seed", type=int, default=SEED, help="by default a new one")
arguments = parser.parse_args()
if unknown := set(arguments.parts) - set(PARTS):
    parser.error(f"there is no part {unknown.pop()}")

environment = {name: value for name, value in os.environ.items() if name not in HANDICAPS}
environment["KINESEP_SEED"] = str(arguments.seed)
print(f"Seed {arguments.seed}")
for part in arguments.parts or PARTS:
    # A shared machine's speed drifts, and this shows by how much.
    loop = best_seconds(sum, range(10**7))
    print(f"\n## {part} (summing 10 million numbers takes {loop:.2f} s)\n", flush=True)
    script = Path(__file__).with_name(f"{part}.py")
    subprocess.run([sys.executable, script], env=environment, check=True)
