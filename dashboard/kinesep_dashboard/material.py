"""panel-material-ui, imported so that it learns nothing and changes nothing.

Its `FileSelector` takes that folder as a default on import, and Bokeh sends the defaults of every
widget class with every page. A folder's name may be a patient's.
"""

import contextlib
import sys
from pathlib import Path

import panel as pn

# The import also makes its design everyone's. Its own widgets, and what they hold, have it anyway.
_design = pn.config.design
with contextlib.chdir(Path(sys.prefix).anchor):
    import panel_material_ui as pmui
    from panel_material_ui.base import MaterialComponent
pn.config.design = _design

__all__ = ["MaterialComponent", "pmui"]
