"""Turns failures into sentences for the page."""

import logging
import re
import threading

import kinesep as ks


def explain(error: Exception) -> str:
    """The cause, without a traceback. Unexpected errors leave theirs in the log."""
    if isinstance(error, ks.InputError):
        return str(error)
    # When Python exits it stops the engine's threads under a running fit, which is no failure.
    if threading.current_thread().daemon:
        threading.main_thread().join(0.2)
    if threading.main_thread().is_alive():
        logging.getLogger("kinesep.dashboard").error("Unexpected failure", exc_info=error)
    return f"Something unexpected went wrong ({type(error).__name__}). The log has the details."


def with_labels(text: str, method: str) -> str:
    """With the labels of the controls for options whose names are no English words."""
    labels = {
        option.name: f"“{option.label}”"
        for option in ks.METHODS[method].options
        if not option.name.isalpha() or option.name in ("rng", "tol")
    }
    return re.sub(r"\b\w+\b(?!\.\w)", lambda word: labels.get(word[0], word[0]), text)
