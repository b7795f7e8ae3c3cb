"""Turns failures into sentences for the page."""

import logging

import kinesep as ks


def explain(error: Exception) -> str:
    """The cause, without a traceback. Unexpected errors leave theirs in the log."""
    if isinstance(error, ks.InputError):
        return str(error)
    logging.getLogger("kinesep.dashboard").error("Unexpected failure", exc_info=error)
    return f"Something unexpected went wrong ({type(error).__name__}). The log has the details."
