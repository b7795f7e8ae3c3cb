"""Naming, merging and removing sources. Pass the outcome as `initial` to fit again."""

from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import Any

import numpy as np
import xarray as xr

from kinesep.analysis.fitted import z_maps
from kinesep.errors import InputError
from kinesep.methods.registry import is_signed
from kinesep.separation import iterate, separate_quietly

# "stop" and an iteration, "merge" or "remove" and labels, or "name" with a label and its name.
Edit = tuple[str, list[Any]]
_SUMMED = ("kernels", "kernels_std", "curves_std", "images_std")


def checked_labels(result: xr.Dataset, labels: Iterable[int]) -> list[int]:
    chosen, known = list(dict.fromkeys(labels)), result["source"].values.tolist()
    if unknown := [label for label in chosen if label not in known]:
        raise InputError(f"there is no source {unknown[0]!r}; the labels are {known}")
    return [int(label) for label in chosen]


def name_sources(result: xr.Dataset, names: Mapping[int, str]) -> xr.Dataset:
    """Give sources names.

    Parameters
    ----------
    result : Dataset
        A result of `separate`.
    names : dict
        From label to name; "" takes a name away.

    Returns
    -------
    Dataset
        The result with a `source_name` coordinate.

    Examples
    --------
    >>> import kinesep as ks
    >>> result = ks.separate(ks.phantoms.three_discs())
    >>> ks.name_sources(result, {1: "blood"}).source_name.values.tolist()
    ['blood', '', '']
    """
    checked_labels(result, names)
    labels = result["source"].values.tolist()
    before = (
        result["source_name"].values.tolist() if "source_name" in result else [""] * len(labels)
    )
    after = [
        str(names.get(label, name)).strip() for label, name in zip(labels, before, strict=True)
    ]
    return result.assign_coords(source_name=("source", after))


def edits_of(result: xr.Dataset) -> list[Edit]:
    """What was done to a fit to give this result, in order, ending with any names."""
    edits = _changes(result)
    if "source_name" in result:
        edits += [
            ("name", [*pair]) for pair in result["source_name"].to_series().items() if pair[1]
        ]
    return edits


def _changes(result: xr.Dataset) -> list[Edit]:
    if "edits" in result.attrs:
        return [(kind, values) for kind, values in result.attrs["edits"]]
    iterations = int(result.attrs["n_iter"])
    ended = result.attrs["converged"] or iterations >= result.attrs["options"]["max_iter"]
    return [] if ended else [("stop", [iterations])]


def outcome(result: xr.Dataset) -> str:
    """How a fit ended, and whether it was edited afterwards.

    Parameters
    ----------
    result : Dataset
        A result of `separate`.

    Returns
    -------
    str
        Such as "converged after 48 iterations, then edited".

    Examples
    --------
    >>> import kinesep as ks
    >>> ks.outcome(ks.separate(ks.phantoms.three_discs(), max_iter=3, tol=0))
    'not converged after 3 iterations'
    """
    attrs, kinds = result.attrs, {kind for kind, _ in _changes(result)}
    edited = bool(kinds - {"stop"})
    # An edit clears `converged`, since the edited sources are not where the fit settled.
    ended_early = edited and "stop" not in kinds and attrs["n_iter"] < attrs["options"]["max_iter"]
    verdict = "converged" if attrs["converged"] or ended_early else "not converged"
    return f"{verdict} after {attrs['n_iter']} iterations{', then edited' * edited}"


def caveats(result: xr.Dataset) -> list[str]:
    """The notes, and that the fit is unfinished if it is, for files that hold no attributes."""
    stop = dict(_changes(result)).get("stop")
    unfinished = [f"The fit is unfinished: it was stopped at iteration {stop[0]}."] if stop else []
    return [*unfinished, *result.attrs["notes"]]


def _edited(result: xr.Dataset, kind: str, labels: list[int]) -> xr.Dataset:
    return result.assign_attrs(
        converged=False,
        notes=[*result.attrs["notes"], f"Sources {labels} were {kind}d after the fit."],
        edits=[[*edit] for edit in (*_changes(result), (kind, labels))],
    )


def separate_and_edit(sequence: Any, edits: Sequence[Edit], **settings: Any) -> xr.Dataset:
    """The result whose `edits_of` these are."""
    if stop := dict(edits).get("stop"):
        (result,) = deque(islice(iterate(sequence, warn=False, **settings), stop[0]), maxlen=1)
    else:
        result = separate_quietly(sequence, **settings)
    for kind, values in edits:
        if kind == "name":
            result = name_sources(result, {values[0]: values[1]})
        elif kind != "stop":
            result = (merge_sources if kind == "merge" else remove_sources)(result, values)
    return result


def remove_sources(result: xr.Dataset, labels: Iterable[int]) -> xr.Dataset:
    """Leave sources out of a result.

    Parameters
    ----------
    result : Dataset
        A result of `separate`.
    labels : list of int
        Labels from `result["source"]`.

    Returns
    -------
    Dataset
        The others keep their labels. Pass it as `initial` to fit again.

    Examples
    --------
    >>> import kinesep as ks
    >>> result = ks.separate(ks.phantoms.three_discs())
    >>> ks.remove_sources(result, [2]).source.values.tolist()
    [1, 3]
    """
    chosen = checked_labels(result, labels)
    if len(chosen) == result.sizes["source"]:
        raise InputError("at least one source must stay")
    return _edited(result.drop_sel(source=chosen), "remove", chosen)


def merge_sources(result: xr.Dataset, labels: Iterable[int]) -> xr.Dataset:
    """Replace some sources by the one image and curve that come nearest to their sum.

    Parameters
    ----------
    result : Dataset
        A result of `separate`.
    labels : list of int
        Two or more from `result["source"]`. The first is the new source's.

    Returns
    -------
    Dataset
        The new source's kernel and standard deviations are weighted sums of its parts'. Pass it as
        `initial` to fit again.

    Examples
    --------
    >>> import kinesep as ks
    >>> result = ks.separate(ks.phantoms.three_discs())
    >>> ks.merge_sources(result, [3, 1]).source.values.tolist()
    [2, 3]
    """
    chosen = checked_labels(result, labels)
    if len(chosen) < 2:
        raise InputError("merging needs two or more sources")
    part = result.sel(source=chosen)
    images, curves = part["images"].values.reshape(len(chosen), -1), part["curves"].values
    basis, triangle = np.linalg.qr(curves.T)
    reduced = triangle @ images
    direction = np.linalg.eigh(reduced @ reduced.T)[1][:, -1]
    image = direction @ reduced
    peak = image[np.abs(image).argmax()]
    image, curve = image / peak, basis @ direction * peak
    along_time, across_space = images @ image / (image @ image), curves @ curve / (curve @ curve)
    merged = result.drop_sel(source=chosen[1:]).copy(deep=True)
    for name, parts in part.data_vars.items():
        if "source" not in parts.dims:
            continue
        if name in _SUMMED:
            weights = across_space if name == "images_std" else along_time
            weights = np.abs(weights) if str(name).endswith("_std") else weights
            merged[name].loc[chosen[0]] = np.tensordot(weights, parts.values, 1)
        elif name == "roi_probability":
            merged[name].loc[chosen[0]] = parts.values.max(axis=0)
        else:
            # A rate of one part, say, is not that of the sum.
            merged[name].loc[chosen[0]] = parts.values.all() if parts.dtype == bool else np.nan
    merged["images"].loc[chosen[0]] = image.reshape(result["mask"].shape)
    merged["curves"].loc[chosen[0]] = curve
    if is_signed(result):
        merged["z_maps"].loc[chosen[0]] = z_maps(merged).loc[chosen[0]]
    return _edited(merged, "merge", chosen)
