"""The explorer as a page of its own."""

from panel.util import edit_readonly

from . import style
from .explorer import Explorer
from .material import pmui

HEADER_COLOUR = "#12354D"


def build_page(explorer: Explorer | None = None) -> pmui.Page:
    """Panel's own templates load fonts from other hosts and hang offline; this one does not."""
    sidebar, main = (explorer or Explorer()).build()
    page = pmui.Page(
        title="Kinesep",
        sidebar=[sidebar],
        main=[main],
        sidebar_width=310,
        busy_indicator=None,
        theme_config=style.THEME,
        sx={
            "& .MuiToolbar-root": {"minHeight": 48},
            "& .MuiAppBar-root": {
                "background": HEADER_COLOUR,
                "color": "white",
                "boxShadow": "none",
            },
        },
    )
    # Linked to Panel's busy flag, every page is updated twice for each input of any visitor.
    with edit_readonly(page):
        page.busy = False
    return page
