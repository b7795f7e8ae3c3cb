"""An invisible plot that numbers the frames, and through which the browser confirms them."""

from collections.abc import Callable

import panel as pn
from bokeh.models import CustomJS, Plot, Range1d, Scatter, Spacer

_ACKNOWLEDGE = "const sent = cb_obj.tags; requestAnimationFrame(() => { painted.tags = sent })"
# In a notebook Panel holds each input for 50 ms, and sends each change from the kernel back to it,
# where it can undo a later one.
_MEND_COMMS = """
for (const manager of cb_obj.document.roots()) {
    const forward = Object.getPrototypeOf(manager)._document_changed
    if (!forward) continue
    manager._document_changed = event => event.sync && forward.call(manager, event)
    manager.setv({debounce: 0}, {sync: false})
}
"""
# BokehJS asks CSS about each line and label that it draws, which takes half of its time. No plot
# here is styled that way. Other documents in the same notebook keep the lookup.
_SKIP_CSS_LOOKUPS = """
cb_obj.document.plain_visuals = true
let owner = cb_context.index.get_one(cb_obj).visuals.outline_line
while (owner && !Object.hasOwn(owner, "_get_css_value")) owner = Object.getPrototypeOf(owner)
if (owner && !owner.ask_css) {
    owner.ask_css = owner._get_css_value
    owner._get_css_value = function (name) {
        return this.obj.root.model.document?.plain_visuals ? "" : this.ask_css(name)
    }
}
"""
# It also writes the same styles again with each paint, and the browser then checks the whole page.
_SKIP_SAME_STYLES = """
const sheet = Object.getPrototypeOf(cb_context.index.get_one(cb_obj).style)
if (sheet._update && !sheet.write) {
    sheet.write = sheet._update
    sheet._update = function (css) { if (css != this.css) this.write(css) }
}
"""


class Counter:
    def __init__(self, on_arrival: Callable[[], None], on_paint: Callable[[int], None]) -> None:
        plot = self._plot = Plot(
            name="frame_counter", x_range=Range1d(), y_range=Range1d(), tags=[0]
        )
        plot.update(width=2, height=2, min_border=0, toolbar_location=None, styles={"opacity": "0"})
        plot.add_glyph(Scatter(x=0, y=0))  # Bokeh warns about a plot with nothing in it
        # A plot reports its size once it is on the page. A notebook drops frames sent before that.
        plot.on_change("inner_width", lambda attr, old, new: on_arrival())
        mends = _MEND_COMMS + _SKIP_CSS_LOOKUPS + _SKIP_SAME_STYLES
        plot.js_on_change("inner_width", CustomJS(code=mends))
        painted = Spacer()
        painted.on_change("tags", lambda attr, old, new: on_paint(new[0]))
        plot.js_on_change("tags", CustomJS(args={"painted": painted}, code=_ACKNOWLEDGE))
        self.pane = pn.pane.Bokeh(plot, autodispatch=False, margin=0)

    def show(self, frame: int) -> None:
        self._plot.tags = [frame]
