"""Controls that pick a part of the study: a range of time, or a box."""

from collections.abc import Callable
from typing import Any

import panel as pn

import kinesep as ks

from .. import style
from ..material import pmui
from ..model.study import Study

AXES = ("Slices", "Rows", "Columns")


class _Spans:
    """A slider with two handles for each axis. They pick the first and the last index."""

    def __init__(
        self, option: ks.Option, sizes: tuple[int, ...], on_change: Callable[[Any], object]
    ) -> None:
        self.option = option
        self._whole = [(0, size - 1) for size in sizes]
        self._showing, self._shown = False, [(-1, -1)]
        self._sliders = [
            pmui.IntRangeSlider(
                start=0,
                end=max(last, 1),
                value=(0, last),
                visible=last > 0,
                margin=(0, 4),
                css_classes=[f"option-{option.name}"],
                **style.SLIDER,
                **style.WIDE,
            )
            for _, last in self._whole
        ]
        for slider in self._sliders:
            style.without_delay(slider)
            slider.param.watch(lambda _: self._showing or on_change(self._chosen()), "value")
        self.layout = pn.Column(*self._sliders, margin=(6, 0), **style.WIDE)

    def show(self, chosen: Any, resolved: Any) -> None:
        spans = self._whole if chosen is None else self._to_spans(chosen, resolved)
        if spans is None or spans == self._shown:
            return
        self._shown, self._showing = spans, True
        try:
            for axis, (slider, span) in enumerate(zip(self._sliders, spans, strict=True)):
                slider.param.update(value=span, label=self._label(axis, *span))
        finally:
            self._showing = False

    def _chosen(self) -> Any:
        spans = [(int(min(slider.value)), int(max(slider.value))) for slider in self._sliders]
        return None if spans == self._whole else self._from_spans(spans)

    def _label(self, axis: int, first: int, last: int) -> str:
        raise NotImplementedError

    def _to_spans(self, chosen: Any, resolved: Any) -> list[tuple[int, int]] | None:
        raise NotImplementedError

    def _from_spans(self, spans: list[tuple[int, int]]) -> Any:
        raise NotImplementedError


class TimeRangeControl(_Spans):
    """Steps by frames, so that short early frames can be picked as well as long late ones."""

    def __init__(self, option: ks.Option, study: Study, on_change: Callable[[Any], object]) -> None:
        self._study = study
        super().__init__(option, (len(study.times),), on_change)

    def _label(self, axis: int, first: int, last: int) -> str:
        times, units = self._study.times, self._study.time_units
        return f"{self.option.label}: {times[first]:.5g} to {times[last]:.5g} {units}"

    def _to_spans(self, chosen: Any, resolved: Any) -> list[tuple[int, int]]:
        first, stop = self._study.sequence.indexes["time"].slice_locs(*chosen)
        return [(int(first), int(stop) - 1)]

    def _from_spans(self, spans: list[tuple[int, int]]) -> list[float]:
        return self._study.times[list(spans[0])].tolist()


class BoxControl(_Spans):
    def __init__(self, option: ks.Option, study: Study, on_change: Callable[[Any], object]) -> None:
        super().__init__(option, study.sequence.shape[1:], on_change)

    def _label(self, axis: int, first: int, last: int) -> str:
        name = AXES[axis - len(self._sliders)]
        start = int(name == "Slices")  # the slice slider counts from 1
        return f"Crop {name.lower()}: {first + start} to {last + start}"

    def _to_spans(self, chosen: Any, resolved: Any) -> list[tuple[int, int]] | None:
        # A notebook may give slices or names, which the fit turns into pairs.
        plain = isinstance(chosen, list) and all(isinstance(span, list) for span in chosen)
        pairs = chosen if plain else resolved
        return pairs and [(first, stop - 1) for first, stop in pairs]

    def _from_spans(self, spans: list[tuple[int, int]]) -> list[list[int]]:
        return [[first, last + 1] for first, last in spans]
