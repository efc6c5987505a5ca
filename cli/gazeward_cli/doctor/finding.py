"""The outcome of one check."""

import textwrap
from typing import Literal

import msgspec


class Finding(msgspec.Struct, frozen=True):
    check: str
    result: Literal["ok", "warn", "fail", "skip"]
    detail: str
    remedy: str = ""

    @property
    def text(self) -> str:
        return f"{self.detail} {self.remedy}".strip()

    def __str__(self) -> str:
        head = f"{self.result.upper() if self.result == 'fail' else self.result:<6}{self.check:<15}"
        body = f"{self.detail}\n-> {self.remedy}" if self.remedy else self.detail
        return head + textwrap.indent(body, " " * len(head)).lstrip()
