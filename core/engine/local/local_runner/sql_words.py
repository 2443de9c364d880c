"""The tokens of SQL: enough to find where a statement ends, and to read one that Spark's parser lacks."""

from __future__ import annotations

import re
from typing import Callable

TOKEN = re.compile(
    r"""(?P<blank> \s+ | --[^\n]* | /\*.*?\*/ ) | '(?:[^'\\]|\\.)*' | "(?:[^"\\]|\\.)*" | `[^`]*` | \w+ | .""",
    re.DOTALL | re.VERBOSE,
)


def without_option(text: str, phrase: str) -> str:
    """The statement without the phrase, unless that is part of its query."""
    tokens = [token for token in TOKEN.finditer(text) if not token["blank"]]
    words, wanted = [token[0].upper() for token in tokens], phrase.split()
    for at in range(words.index("SELECT") if "SELECT" in words else len(words)):
        if words[at : at + len(wanted)] == wanted:
            return text[: tokens[at].start()] + text[tokens[at + len(wanted) - 1].end() :]
    return text


class Words:
    """A statement, from which words are taken. `evaluate` gives the value of a constant expression."""

    def __init__(self, text: str, evaluate: Callable[[str], str]) -> None:
        self.tokens = [token[0] for token in TOKEN.finditer(text) if not token["blank"] and token[0] != ";"]
        self.evaluate = evaluate

    def starts_with(self, phrase: str, at: int = 0) -> bool:
        wanted = phrase.split()
        return [token.upper() for token in self.tokens[at : at + len(wanted)]] == wanted

    def has(self, phrase: str) -> bool:
        return any(self.starts_with(phrase, at) for at in range(len(self.tokens)))

    def take(self, phrase: str) -> bool:
        found = self.starts_with(phrase)
        if found:
            del self.tokens[: len(phrase.split())]
        return found

    def next(self) -> str:
        if not self.tokens:
            raise ValueError("[PARSE_SYNTAX_ERROR] The statement ends too early")
        return self.tokens.pop(0)

    def parenthesized(self) -> str:
        taken = [self.next()]
        while taken.count("(") > taken.count(")"):
            taken.append(self.next())
        return " ".join(taken).replace("| |", "||")

    def name(self) -> list[str]:
        """The parts of a name, in lower case."""
        if self.starts_with("IDENTIFIER (") and self.take("IDENTIFIER"):
            return Words(self.evaluate(self.parenthesized()), self.evaluate).name()
        parts = [self.next()]
        while self.take("."):
            parts.append(self.next())
        parts = [part.strip("`'\"").lower() for part in parts]
        if len(parts) > 3 or self.starts_with("-") or not all(re.fullmatch(r"[^./\s`]+", part) for part in parts):
            raise ValueError(f"[INVALID_IDENTIFIER] {'.'.join(parts)} is not a name, or needs backquotes")
        return parts

    def simple_name(self) -> str:
        return ".".join(self.name())

    def pattern(self) -> str | None:
        self.take("LIKE")
        return self.evaluate(self.next()) if self.tokens else None
