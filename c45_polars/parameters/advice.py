"""Warnings that recommend settings, which Python and the command spell differently."""

import warnings
from typing import NamedTuple


class Setting(NamedTuple):
    python: str
    flag: str


def setting(name: str, value: str | None = None) -> Setting:
    """A parameter, perhaps with one of its choices."""
    flag = "--" + name.replace("_", "-")
    return Setting(name, flag) if value is None else Setting(f'{name}="{value}"', f"{flag} {value}")


class Advice(UserWarning):
    """Its arguments are the pieces of its message: texts and `Setting`s."""

    def __str__(self) -> str:
        return "".join(piece if isinstance(piece, str) else piece.python for piece in self.args)

    def in_flags(self) -> str:
        return "".join(piece if isinstance(piece, str) else piece.flag for piece in self.args)


def advise(*pieces: str | Setting) -> None:
    warnings.warn(Advice(*pieces), stacklevel=3)
