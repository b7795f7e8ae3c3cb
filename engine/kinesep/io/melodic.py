"""A MELODIC folder, which FSLeyes opens with time courses and spectra."""

import io

import numpy as np
import xarray as xr

from kinesep.analysis.artefacts import noise_marks
from kinesep.analysis.fitted import fitted
from kinesep.io.nifti import compressed, described, equal_step, render_stack
from kinesep.methods.registry import is_signed


def render(result: xr.Dataset) -> dict[str, bytes]:
    time, curves = result["time"], result["curves"].values
    step = equal_step(time.values) if time.attrs["units"] == "s" else 0
    mean = (
        result["mean_image"]
        if "mean_image" in result
        else fitted(result.mean("time"), motion=False)
    )
    maps, about = result["z_maps" if is_signed(result) else "images"], described(result)
    if len(curves) == 1:  # FSL cannot open a single component
        maps, curves = xr.concat([maps, 0 * maps], "source"), np.vstack([curves, 0 * curves])
    images = {
        "melodic_IC": render_stack(maps, result.attrs, step, about),
        # FSL takes the TR from this file alone. A result holds no frames, so it is the mean twice.
        "filtered_func_data": render_stack(
            mean.astype("f4").expand_dims(volume=2), result.attrs, step
        ),
    }
    for name, image in (("mean", mean), ("mask", result["mask"])):
        images[name] = render_stack(image.astype("f4").expand_dims("volume"), result.attrs)
    return {
        **{f"{name}.nii.gz": compressed(image) for name, image in images.items()},
        "melodic_mix": _as_text(curves.T),
        **({"labels.txt": labels(result).encode()} if "is_noise" in result.coords else {}),
        "melodic_FTmix": _as_text(np.abs(np.fft.rfft(curves).T[1:]) ** 2),
    }


def labels(result: xr.Dataset) -> str:
    """As FIX and FSLeyes have them: by the volume's number, under the path of their own folder."""
    marks = dict(enumerate(noise_marks(result).tolist(), 1))
    rows = [
        f"{n}, {'Unclassified noise' if noise else 'Signal'}, {noise}" for n, noise in marks.items()
    ]
    return "\n".join([".", *rows, str([n for n, noise in marks.items() if noise]), ""])


def _as_text(matrix: np.ndarray) -> bytes:
    np.savetxt(buffer := io.BytesIO(), matrix, fmt="%.9g")
    return buffer.getvalue()
