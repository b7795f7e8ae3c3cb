"""A cohort's page: a row of small pictures for each study, with no script."""

import base64
import io
from collections.abc import Iterable
from html import escape
from itertools import cycle

import numpy as np
import xarray as xr
from PIL import Image
from scipy import ndimage

from kinesep.analysis.kinetics.findings import Findings
from kinesep.analysis.names import source_names
from kinesep.axes import upright

TITLE = "<!DOCTYPE html><title>Kinesep cohort</title>"
_COLOURS = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#D55E00", "#56B4E9", "#7F7F7F", "#000000")
_SIDE = 110
_CSS = f"""body {{ font: 13px system-ui, sans-serif; color: #1B2733; margin: 20px }}
section {{ border-top: 1px solid #CCD; padding: 6px 0 }} h2 {{ font-size: 14px; margin: 0 }}
figure {{ display: inline-block; margin: 4px 6px 0 0; vertical-align: top }} p {{ margin: 2px 0 }}
img, svg {{ height: {_SIDE}px; display: block; background: #F4F6F8 }}"""


def _figure(content: str, caption: str, colour: str = "inherit") -> str:
    words = f'<figcaption style="color:{colour}">{escape(caption)}</figcaption>'
    return f"<figure>{content}{words}</figure>"


def _image(values: np.ndarray, outlines: Iterable[tuple[np.ndarray, str]] = ()) -> str:
    """A volume or two views show their brightest values along the first axis."""
    plane = np.nan_to_num(values).reshape(-1, *np.atleast_2d(values).shape[-2:]).max(axis=0)
    grey = np.clip(255 * plane / (np.quantile(plane, 0.998) or 1), 0, 255).astype("u1")
    pixels = np.dstack([grey] * 3)
    for region, colour in outlines:
        pixels[region & ~ndimage.binary_erosion(region)] = list(bytes.fromhex(colour[1:]))
    picture = Image.fromarray(pixels)
    picture.thumbnail((2 * _SIDE, 2 * _SIDE))
    picture.save(buffer := io.BytesIO(), "PNG")
    return (
        f'<img alt="" src="data:image/png;base64,{base64.b64encode(buffer.getvalue()).decode()}">'
    )


def _lines(times: np.ndarray, solid: np.ndarray, dashed: Iterable[np.ndarray] = ()) -> str:
    top, across = np.nan_to_num(solid).max() or 1, 4 + 192 * (times - times[0]) / np.ptp(times)
    drawn = ""
    for rows, dash in ((solid, "none"), (dashed, "3 2")):
        for row, colour in zip(rows, cycle(_COLOURS)):
            heights = _SIDE - 6 - (_SIDE - 12) * row / top
            points = " ".join(
                f"{x:.1f},{y:.1f}" for x, y in zip(across, heights, strict=True) if y == y
            )
            drawn += f'<polyline points="{points}" stroke="{colour}" stroke-dasharray="{dash}"/>'
    return f'<svg viewBox="0 0 200 {_SIDE}" fill="none">{drawn}</svg>'


def sources(result: xr.Dataset) -> str:
    images = zip(upright(result["images"]).values, source_names(result), cycle(_COLOURS))
    curves = _figure(_lines(result["time"].values, result["curves"].values), "curves")
    return "".join(_figure(_image(image), name, colour) for image, name, colour in images) + curves


def kidneys(curves: xr.Dataset) -> str:
    outlines = zip(curves["roi"].values, _COLOURS, strict=False)
    rows = curves["kidney"].sel(approach="separated").values, curves["parenchyma"].values
    caption = "left in blue" + ", if posterior" * (not curves.attrs["sides_known"])
    return _figure(_image(curves["picture"].values, outlines), caption) + _figure(
        _lines(curves["time"].values, *rows), "kidneys; parenchyma dashed"
    )


def findings(found: Findings) -> str:
    rows = [found.curves[name].values.T for name in ("measured", "fitted") if name in found.curves]
    caption = "regions; model dashed" if len(rows) > 1 else "regions"
    maps = [_figure(_image(upright(image).values), str(name)) for name, image in found.maps.items()]
    return _figure(_lines(found.curves["time"].values, *rows), caption) + "".join(maps[:2])


def page(rows: Iterable[tuple[str, str, str]]) -> str:
    """From each study's name, a remark, and its pictures as HTML."""
    sections = "".join(
        f"<section><h2>{escape(name)}</h2><p>{escape(remark)}</p>{pictures}</section>\n"
        for name, remark, pictures in rows
    )
    return (
        f'{TITLE}<meta charset="utf-8"><meta http-equiv="Content-Security-Policy" '
        "content=\"default-src 'none'; img-src data:; style-src 'unsafe-inline'\">"
        f"<style>{_CSS}</style><h1>Kinesep cohort</h1><p>For research use only.</p>{sections}"
    )
