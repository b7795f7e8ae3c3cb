"""One control for one of the engine's options, built from its declaration."""

import math
import sys
from collections.abc import Callable
from typing import Any

import panel as pn

import kinesep as ks

from .. import style
from ..material import pmui

STEPS_PER_DECADE = 2
LINEAR_STEPS = 100


class OptionControl:
    """Shows the option's value, and reports the values that the user gives it."""

    def __init__(self, option: ks.Option, on_change: Callable[[Any], object]) -> None:
        self.option = option
        self._showing = False
        self._shown: Any = ()
        self._widget = _widget(option)
        self._widget.param.update(margin=0, css_classes=[f"option-{option.name}"], **style.WIDE)
        style.without_delay(self._widget)
        self._widget.param.watch(
            lambda event: self._showing or on_change(self._from_widget(event.new)), "value"
        )
        row = style.row(self._widget)
        self._automatic = None
        if option.default is None:
            self._automatic = pmui.Button(
                label="Auto", on_click=lambda _: on_change(None), **style.TINY
            )
            row.append(self._automatic)
        self.layout = pn.Column(row, style.remark(option.help), margin=(6, 0), **style.WIDE)

    def show(self, chosen: Any, resolved: Any) -> None:
        """Show the user's choice, or else the default, or else what the engine picked."""
        automatic = chosen is None and self.option.default is None
        value = next((v for v in (chosen, self.option.default, resolved) if v is not None), None)
        if (value, automatic) == self._shown:
            return
        self._shown, self._showing = (value, automatic), True
        try:
            if isinstance(self._widget, pmui.TextInput):
                self._widget.value = "" if automatic else str(value)
            elif value is not None:
                self._widget.value = self._to_widget(value)
            if self.option.slider:
                # In the label, because `value_label` only shows once the handle moves again.
                number = "" if value is None else f"{value:.3g}"
                self._widget.label = f"{_label(self.option)}: {number}{' (auto)' * automatic}"
            if self._automatic:
                self._automatic.disabled = automatic
        finally:
            self._showing = False

    def _to_widget(self, value: Any) -> Any:
        if not self.option.slider:
            return value
        position = math.log10(max(value, sys.float_info.min)) if self.option.log else value
        return min(max(position, self._widget.start), self._widget.end)

    def _from_widget(self, value: Any) -> Any:
        if isinstance(self._widget, pmui.TextInput):
            self._shown = ()
            return _parse_number(value.strip())
        if self.option.slider and self.option.log:
            at_default = _default_is_off_scale(self.option) and value <= self._widget.start
            value = self.option.default if at_default else float(f"{10**value:.3g}")
        return round(value) if self.option.kind == "int" else value


def _parse_number(text: str) -> Any:
    """None for an empty box. Anything that is no number goes on, for the engine to name."""
    try:
        number = float(text)
    except ValueError:
        return text or None
    return int(number) if number.is_integer() else number


def _default_is_off_scale(option: Any) -> bool:
    """Such a slider gets one more stop on the left, so that it can be dragged back."""
    return option.default is not None and option.default < option.slider[0]


def _label(option: ks.Option) -> str:
    return f"{option.label} ({option.symbol})" if option.symbol else option.label


def _widget(option: ks.Option) -> Any:
    common: dict[str, Any] = {"label": _label(option), "size": "small"}
    if option.kind == "choice":
        return pmui.Select(options=list(option.choices), **common)
    if option.kind == "flag":
        return pmui.Switch(**common)
    if not option.slider:
        # Number boxes round small values for display, and cannot take 1e-6.
        return pmui.TextInput(**common)
    common |= style.SLIDER
    low, high = option.slider
    if option.log:
        low, high, step = math.log10(low), math.log10(high), 1 / STEPS_PER_DECADE
        low -= step * _default_is_off_scale(option)
    elif option.kind == "int":
        return pmui.IntSlider(start=int(low), end=int(high), value=int(low), **common)
    else:
        step = (high - low) / LINEAR_STEPS
    return pmui.FloatSlider(start=low, end=high, step=step, value=low, **common)
