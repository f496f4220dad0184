"""Commands to suggest, that are safe to paste into a shell."""

import re
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple


class Hints(NamedTuple):
    """Builds the commands that go on with a run or a study, from its directory and its modules."""

    out: Path
    imports: Sequence[str] = ()

    def command(self, name: str, *options: object) -> str:
        imports = [word for module in self.imports for word in ("--import", module)]
        words = ["mazenav", name, self.out, *options, *imports]
        return " ".join(map(_quoted, words))


def _quoted(word: object) -> str:
    text = f"./{word}" if isinstance(word, Path) and str(word).startswith("-") else str(word)
    if sys.platform != "win32":
        return shlex.quote(text)
    # cmd.exe knows only double quotes, which no file's name there can hold.
    return text if re.fullmatch(r"[\w./:\\-]+", text) else f'"{text}"'
