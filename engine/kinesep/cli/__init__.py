"""The `kinesep` command."""

from kinesep.cli.run import command, main

__all__ = ["command", "main"]
