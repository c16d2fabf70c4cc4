"""Asking a person, unless a flag has answered or nobody is there."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import typer

from csi_sense.errors import CsiSenseError
from csi_sense.terminal import say

NONE = "none"
Result = TypeVar("Result")


@dataclass(frozen=True)
class Questions:
    asks: bool

    def answer(self, question: str, flag: str | None, default: str | None, secret: bool = False) -> str:
        if flag is None and self.asks:
            hidden = secret and sys.stdin.isatty()
            flag = typer.prompt(question, default, hide_input=hidden, show_default=not secret, err=True)
        return (default or "") if flag is None else flag

    def confirm(self, question: str, flag: bool | None, default: bool) -> bool:
        if flag is not None:
            return flag
        return typer.confirm(question, default, err=True) if self.asks else default

    def until_right(self, flag: object, question: Callable[[], Result]) -> Result:
        """A person gets another try; a script gets the error."""
        while True:
            try:
                return question()
            except CsiSenseError as error:
                if flag is not None or not self.asks:
                    raise
                say(f"  {error}")
