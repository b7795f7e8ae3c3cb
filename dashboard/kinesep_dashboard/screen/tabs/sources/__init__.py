"""The Sources tab: the plots that suit one fit."""

from .board import tab

__all__ = ["tab"]
