"""Warnings about files and what was left out of them, gathered so that a thousand make one."""

import threading
from dataclasses import dataclass, field

from eigenlex.errors import warn
from eigenlex.text.account import Omission

_LOCK = threading.Lock()


@dataclass(frozen=True)
class Notes:
    """Messages, each with `{}` for the files that it is about. Threads may share them."""

    _files: dict[str, set[str]] = field(default_factory=dict)
    _left_out: dict[tuple[str, str], Omission] = field(default_factory=dict)

    def add(self, message: str, file: str) -> None:
        """Note that a message applies to a file."""
        self._files.setdefault(message, set()).add(file)

    def leave_out(self, unit: str, reason: str, name: str = "", count: int = 1) -> None:
        """Count files, columns or documents that give no words, for the closing account."""
        with _LOCK:
            old = self._left_out.get((unit, reason), Omission(unit, reason, 0, name))
            new = Omission(unit, reason, old.count + count, min(old.first, name))
            self._left_out[unit, reason] = new

    def absorb(self, other: "Notes") -> None:
        """Take in the notes on other files."""
        for message, files in other._files.items():
            self._files.setdefault(message, set()).update(files)
        for entry in other._left_out.values():
            self.leave_out(entry.unit, entry.reason, entry.first, entry.count)

    def omissions(self) -> list[Omission]:
        """Return what was left out, in an order that does not depend on the threads."""
        return [entry for _, entry in sorted(self._left_out.items()) if entry.count]

    def tell(self) -> None:
        """Issue each message once, in an order that does not depend on the threads."""
        for message, files in sorted(self._files.items()):
            more = f" and {len(files) - 1:,} more" if len(files) > 1 else ""
            warn(message.replace("{}", min(files) + more, 1))
