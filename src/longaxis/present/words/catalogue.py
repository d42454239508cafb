"""Every sentence that is shown, looked up by key in the reader's language.

The key `topic.name` is the entry `name` of `messages/topic.LANGUAGE.toml`. An entry is a format
string, or a table of the two forms `one` and `other`, which the field `count` chooses between.
"""

import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from longaxis.errors import require_choice

LANGUAGES = ("en", "zh")
MESSAGES = Path(__file__).with_name("messages")


@cache
def entries(topic: str, lang: str) -> dict[str, Any]:
    return tomllib.loads((MESSAGES / f"{topic}.{lang}.toml").read_text(encoding="utf-8"))


@dataclass(frozen=True)
class Words:
    """The catalogue in one language. What it returns is plain text, never markup."""

    lang: str = "en"

    def __post_init__(self) -> None:
        require_choice("lang", self.lang, LANGUAGES)

    def __call__(self, key: str, /, **fields: Any) -> str:
        topic, name = key.split(".")
        entry = entries(topic, self.lang)[name]
        if isinstance(entry, dict):
            entry = entry["one" if fields["count"] == 1 else "other"]
        return str(entry).format(**fields)

    def listed(self, items: Iterable[object], most: int = 6, total: int | None = None) -> str:
        """The items as in a sentence: "a, b and c", or "a, b and 7 more"."""
        texts = [str(item) for item in items]
        comma = self("common.comma")
        total, shown = total or len(texts), texts[:most]
        if more := total - len(shown):
            return self("common.and_more", items=comma.join(shown), count=more, total=total)
        if len(texts) < 2:
            return "".join(texts)
        return self("common.and", items=comma.join(texts[:-1]), last=texts[-1])

    def joined(self, *sentences: str) -> str:
        """Sentences as one paragraph. Empty ones are left out."""
        return self("common.between_sentences").join(filter(None, sentences))
