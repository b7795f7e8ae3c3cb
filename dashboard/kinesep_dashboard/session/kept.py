"""Work that waits in the server's memory for its page to come back."""

import asyncio
import secrets

from .look import Look
from .steps import Steps

KEPT_SECONDS = 3600
MOST_KEPT = 32

_kept: dict[str, tuple[Steps, Look, asyncio.TimerHandle]] = {}


def new_token() -> str:
    return secrets.token_urlsafe(32)


def keep(token: str, steps: Steps, look: Look) -> None:
    """From now on, for `KEPT_SECONDS`. A page that is open does this again and again."""
    take(token)
    _kept[token] = steps, look, asyncio.get_running_loop().call_later(KEPT_SECONDS, take, token)
    if len(_kept) > MOST_KEPT:
        # Pages on which nothing was done go first, and then those that left longest ago.
        take(min(_kept, key=lambda token: bool(_kept[token][0].past or _kept[token][0].future)))


def take(token: str) -> tuple[Steps, Look] | None:
    if token not in _kept:
        return None
    steps, look, expiry = _kept.pop(token)
    expiry.cancel()
    return steps, look
