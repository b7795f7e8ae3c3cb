"""Decides who may open files by their path on the server."""

from ipaddress import ip_address
from typing import Any

import panel as pn

PROXY_HEADERS = {"forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip"}


def is_local(request: Any) -> bool:
    """Whether a request came from this machine itself, and not through a proxy running on it."""
    if PROXY_HEADERS & {name.lower() for name in request.headers}:
        return False
    try:
        return ip_address(request.remote_ip).is_loopback
    except ValueError:
        return False


def is_served() -> bool:
    return bool(pn.state.curdoc and pn.state.curdoc.session_context)


def may_open_paths() -> bool:
    """True for a local visitor, and in a notebook, whose user can read any file anyway."""
    context: Any = pn.state.curdoc and pn.state.curdoc.session_context
    return not context or (context.request is not None and is_local(context.request))
