"""Settings as they are typed after `--set`, `--sweep` and `--wrapper`."""

import ast
import re
import warnings
from typing import Any

from search import SearchError

WORDS = {"true": True, "false": False, "none": None, "inf": float("inf"), "-inf": -float("inf")}
CLOSERS = {"[": "]", "(": ")", "{": "}", "'": "'", '"': '"'}
MAX_DEPTH = 20


def assignment(text: str, option: str) -> tuple[str, str]:
    key, equals, rest = (part.strip() for part in text.partition("="))
    if not key or not equals or key.count(".") > MAX_DEPTH:
        raise SearchError(f"{option} takes KEY=VALUE, not {text!r:.60}")
    return key, rest


def value(text: str) -> Any:
    """A Python literal, or else the text itself. Words in a list need no quotes."""
    text = text.strip()
    if text.lower() in WORDS:
        return WORDS[text.lower()]
    try:
        with warnings.catch_warnings(action="ignore"):  # such as for "1or"
            return ast.literal_eval(text)
    except ValueError, SyntaxError, TypeError, RecursionError, MemoryError:
        is_list = text.startswith("[") and text.endswith("]")
        return [value(item) for item in _items(text[1:-1])] if is_list else text


def values(text: str) -> list[Any]:
    """`5,10` or `[5,10]`; so `[0,1],[0,1,2]` is two values, each a list."""
    items = [value(item) for item in _items(text)]
    return items[0] if len(items) == 1 and isinstance(items[0], list) else items


def wrapper(text: str) -> tuple[str, str, dict[str, Any]]:
    """`module:Name` or `module:Name(key=value, ...)`, as the module, the name and the keywords."""
    call = re.fullmatch(r"([\w.]+):(\w+)(?:\((.*)\))?", text.strip())
    if not call:
        raise SearchError(f"a wrapper is module:Name or module:Name(key=value), not {text!r:.60}")
    pairs = [assignment(item, f"the wrapper {call[2]}") for item in _items(call[3] or "")]
    return call[1], call[2], {key: value(rest) for key, rest in pairs}


def _items(text: str) -> list[str]:
    """Split at the commas that are outside brackets and quotes."""
    items, awaited = [""], [""]
    for character in text:
        if character == "," and len(awaited) == 1:
            items.append("")
            continue
        items[-1] += character
        if character == awaited[-1]:
            awaited.pop()
        elif character in CLOSERS and awaited[-1] not in ("'", '"'):
            awaited.append(CLOSERS[character])
        if len(awaited) > MAX_DEPTH:
            raise SearchError(f"brackets may be nested {MAX_DEPTH} deep at most")
    return [item for item in items if item.strip()]
