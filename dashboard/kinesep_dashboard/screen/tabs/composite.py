"""The Composite tab: every source in its colour in one picture, from three sides for a volume."""

from functools import partial
from typing import Any

import numpy as np

from ... import style
from ...session.session import Session
from ...work.document import Work, choose
from ...work.study import Study
from .. import elements as ui
from .. import plots
from ..drawer import source_list
from ..elements import Element

# The axes of (slice, row, column) that run down and across each cut.
CUTS = ((1, 2), (1, 0), (0, 2))
AXIS_NAMES = ("Slice", "Row", "Column")


def tab(session: Session) -> Element:
    study, hidden = session.work.study, session.work.choices.get("hidden", [])
    hint = (
        "Click to move the three cuts"
        if _is_volume(study)
        else "Where sources overlap, colours add"
    )
    depth, height, width = np.multiply(study.voxel, (study.n_slices, *study.plane_shape))
    # Shares of the box that keep one scale for all three cuts.
    across, down = width + depth, height + depth
    cuts = [_cut(session, *axes) for axes in CUTS[: 3 if _is_volume(study) else 1]]
    layout: dict[str, Any] = {
        "aspectRatio": f"{across} / {down}",
        "width": f"min(100cqw, {100 * across / down}cqh)",
        "gridTemplateRows": f"{height / down}fr {depth / down}fr",
        "gridTemplateColumns": f"{width / across}fr {depth / across}fr",
    }
    legend = source_list(
        session, "legend", lambda label: label not in hidden, partial(session.do, _show)
    )
    return ui.box(
        "grid composite" + " stale" * (session.playback.shown is None),
        ui.card(
            "picture",
            ui.heading("All sources in one picture", hint),
            ui.box("cuts-room", ui.box("cuts", *cuts, **layout)) if cuts[1:] else cuts[0],
            bool(study.views) and plots.slice_slider(session),
        ),
        ui.card("legend", ui.heading("Sources", "Untick to hide"), legend),
    )


def blend(planes: np.ndarray, labels: list[int]) -> np.ndarray:
    """The planes' colours added up as light, packed for Bokeh."""
    colours = [list(bytes.fromhex(style.colour(label)[1:])) for label in labels]
    light = np.tensordot(np.abs(planes), np.reshape(colours, (-1, 3)), (0, 0))
    rgba = np.full((*planes.shape[1:], 4), 255, np.uint8)
    rgba[..., :3] = np.nan_to_num(light).clip(0, 255)
    return rgba.view(np.uint32)[..., 0]


def _is_volume(study: Study) -> bool:
    return study.n_slices > 1 and not study.views


def _cut(session: Session, down: int, across: int) -> Element:
    study, fit, fixed = session.work.study, session.playback.picture, 3 - down - across
    shape, point = (
        (study.n_slices, *study.plane_shape),
        [session.look.slice_index, *session.look.pixel],
    )
    labels, images = (
        ([], np.empty(0)) if fit is None else (plots.labels_of(fit), fit["images"].values)
    )
    rows = [
        at for at, label in enumerate(labels) if label not in session.work.choices.get("hidden", [])
    ]
    planes = np.moveaxis(images.reshape(-1, *shape), fixed + 1, 1)[rows, point[fixed]]
    picture = blend(planes.swapaxes(1, 2) if down > across else planes, [labels[at] for at in rows])

    def move(place: list[int]) -> None:
        moved = [session.look.slice_index, *session.look.pixel]
        moved[down], moved[across] = (
            np.clip(place, 0, np.subtract(picture.shape, 1)).astype(int).tolist()
        )
        session.see(slice_index=moved[0], pixel=tuple(moved[1:]))

    name, title = f"composite{fixed or ''}", f"{AXIS_NAMES[fixed]} {point[fixed] + (fixed == 0)}"
    look = {
        "shape": picture.shape,
        "aspect": study.voxel[across] / study.voxel[down],
        "pixel": (point[down], point[across]),
    }
    layers = [plots.layer(name, [picture], "rgba", 0, 1)]
    return plots.tiles(
        session, name, layers, [title * (_is_volume(study))], (), {"tap": move}, **look
    )


def _show(work: Work, label: int, wanted: bool) -> Work:
    others = [other for other in work.choices.get("hidden", []) if other != label]
    return choose(work, hidden=others if wanted else [*others, label])
