"""What every preparation keeps, and the one place where it is undone."""

from typing import Any

import numpy as np
import xarray as xr

from kinesep.methods.interface import Extra, Snapshot
from kinesep.prepare.selection import Selection
from kinesep.sequence import decay_attrs


class Preparation:
    """Prepares one study, and fills in the preparation's options that were left automatic."""

    problem: Any
    pixel_scale: np.ndarray

    def __init__(self, sequence: xr.DataArray, options: dict[str, Any]) -> None:
        self.selection = Selection(sequence, options)
        self.skipped_frames = 0
        self.decay = decay_attrs(sequence.attrs)
        self.names: dict[int, str] = {}
        self.notes: tuple[str, ...] = ()
        self._fixed = {"mask": xr.Variable(sequence.dims[1:], self.selection.inside)}
        if self.selection.given_mask is not None:
            self.record_image("given_mask", self.selection.given_mask)

    def record_image(self, name: str, image: np.ndarray, *dims: str) -> None:
        """Add images that the user gave, on the study's own grid, to each result."""
        self._fixed[name] = xr.Variable((*dims, *self.selection.sequence.dims[1:]), image)

    def record(self, name: str, output: Extra) -> None:
        """Add something that was done to the study to each of its results."""
        self._fixed[name] = self._on_axes(output.dims, output.values, dict(output.attrs))

    def restore(self, snapshot: Snapshot) -> dict[str, xr.Variable]:
        """The estimate on the sequence's axes: images with a peak of 1, curves in its units."""
        unit = self.pixel_scale.max()
        scale = (self.pixel_scale / unit).astype(snapshot.images.dtype)
        images = snapshot.images * scale
        peaks = np.maximum(images.max(axis=1), -images.min(axis=1))[:, None]
        peaks[peaks == 0] = 1
        images /= peaks
        sequence = self.selection.sequence
        time_units = sequence["time"].attrs["units"]
        units = {
            "curves": sequence.attrs.get("units", ""),
            "input": "relative",
            "time": time_units,
            "rate": f"1/{time_units}",
        }
        outputs = {
            "images": Extra(("source", "pixel"), images),
            "curves": Extra(("source", "time"), snapshot.curves, like="curves"),
            **snapshot.extras,
        }
        if self.names:
            found = (
                outputs["source_name"].values if "source_name" in outputs else [""] * len(images)
            )
            names = [
                self.names.get(label, name)
                for label, name in zip(snapshot.labels, found, strict=True)
            ]
            outputs["source_name"] = Extra(("source",), np.array(names))
        variables = {}
        for name, (dims, values, like, attrs) in outputs.items():
            if like == "images":
                values = values * scale
                values /= peaks
            elif like == "curves":
                values = values * (peaks.astype(float) * unit)
            label = {"units": units[like]} if units.get(like) else {}
            label |= self.decay if like in ("curves", "input") else {}
            variables[name] = self._on_axes(dims, values, {**attrs, **label})
        return variables | self._fixed

    def _on_axes(self, dims: tuple[Any, ...], values: np.ndarray, attrs: dict) -> xr.Variable:
        sequence = self.selection.sequence
        if dims[-1:] == ("pixel",):
            dims, values = (*dims[:-1], *sequence.dims[1:]), self.selection.placed(values)
        elif dims[-1:] == ("time",) and values.shape[-1] < len(sequence):
            empty = np.zeros((*values.shape[:-1], self.skipped_frames))
            values = np.concatenate([empty, values], axis=-1)
        return xr.Variable(dims, values, attrs)
