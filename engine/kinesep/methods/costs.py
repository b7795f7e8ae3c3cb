"""Rough running times of the methods whose cost grows steeply, for two cores of a workstation."""

from kinesep.methods import common_options as common
from kinesep.options import Options

_FLOPS = 8e10
_SHORTER = "smooth-dc has no such cost; a lower r_max or a shorter time_range also helps"


def _iterations(options: Options) -> int:
    return min(options[common.MAX_ITER], 200) if options[common.TOL] else options[common.MAX_ITER]


def joint_kernels(frames: int, pixels: int, options: Options) -> tuple[float, str]:
    rank = options[common.R_MAX] or 6
    operations = 2 / 3 * (rank * frames) ** 3 + 4 * rank * frames**3 + 8 * rank * frames * pixels
    return _iterations(options) * operations / _FLOPS, _SHORTER


def separate_kernels(frames: int, pixels: int, options: Options) -> tuple[float, str]:
    operations = (options[common.R_MAX] or 6) * (5 * frames**3 + 8 * frames * pixels)
    return _iterations(options) * operations / _FLOPS, _SHORTER


def cumulants(frames: int, pixels: int, options: Options) -> tuple[float, str]:
    pairs = (rank := options[common.R_MAX] or 40) * (rank + 1) / 2
    seconds = (pairs**2 * (frames + pixels) + 60 * pairs**3) / _FLOPS
    return seconds, "st-local has no such cost; a lower r_max also helps"
