"""The measured, fitted and residual frame under the time cursor."""

import numpy as np
from bokeh.models import LinearColorMapper
from bokeh.palettes import Greys256, RdBu11, interp_palette

import kinesep as ks

from .. import style
from ..material import pmui
from ..model.state import State
from ..view import View
from .mosaic import Mosaic
from .wire import send

TITLES = ["Measured", "Fitted", "Residual"]


class Frames(View):
    shows = (*Mosaic.shows, "snapshot", "frame")
    secondary = True

    def __init__(self, state: State) -> None:
        super().__init__(state)
        self._mosaic = Mosaic(state, "frames", self.invalidate)
        self.figure = self._mosaic.figure
        self._greys = LinearColorMapper(palette=Greys256, low=0, high=1, nan_color="black")
        self._signed = LinearColorMapper(palette=interp_palette(RdBu11, 255), low=-1, high=1)
        self._frames, _ = self._mosaic.add_layer("frames", self._greys)
        self._residual, _ = self._mosaic.add_layer("residual", self._signed)
        self._cursor = pmui.IntSlider(start=0, end=1, css_classes=["cursor"], **style.CARD_SLIDER)
        self.on_input(self._cursor, self._move_cursor)
        hint = "Residual: red above the fit, blue below"
        self.layout = style.card(style.heading("Frame", hint), self._mosaic.pane, self._cursor)

    def _move_cursor(self, frame: int) -> None:
        self.state.frame = min(frame, len(self.state.study.times) - 1)

    def draw(self) -> None:
        state, study = self.state, self.state.study
        label = f"Time: {study.moment(state.frame)}"
        self._cursor.param.update(end=len(study.times) - 1, value=state.frame, label=label)

        measured = study.planes(study.sequence, state.slice_index)[state.frame].astype("f4")
        fitted = self._fitted(study.times[state.frame])
        frames, residuals = [measured], []
        if fitted is not None:
            frames, residuals = [measured, fitted], [measured - fitted]
        # Tied to the grey scale, so that a good fit leaves a pale residual.
        top = float(np.nan_to_num(measured).max(initial=0)) or 1.0
        self._greys.high = top
        # Signed sources are a few percent of the image, and so is what they leave.
        limit = top / (20 if state.signed else 2)
        self._signed.update(low=-limit, high=limit)
        self._mosaic.lay_out([0, 1, 2], TITLES, [style.PLAIN_TILE] * 3, [0.6] * 3)
        send(self._frames, self._mosaic.images(frames))
        send(self._residual, self._mosaic.images(residuals, first=2))

    def _fitted(self, time: float) -> np.ndarray | None:
        study, snapshot = self.state.study, self.playback.snapshot
        if snapshot is None or time not in snapshot.indexes["time"]:
            return None
        part = snapshot.sel(time=time).isel(study.place(self.state.slice_index))
        return ks.fitted(part).values.reshape(study.plane_shape).astype("f4")
