"""Notes and errors in the reader's language. The layers that word them know only English.

`messages/LANGUAGE.toml` pairs English sentences with their translations, and the first that matches
a whole message is used. A message that none matches stays in English.
"""

import re
import tomllib
from functools import cache

from longaxis.present.words.catalogue import MESSAGES

# What a field matches. These hold numbers or the user's own words, and any other is translated.
_VERBATIM = {"n": r"\d[\d,]*", "m": r"\d[\d,]*", "name": ".+?", "other": ".+?", "file": ".+?"}
_LONGEST = 2000  # Matching backtracks, so its time grows faster than the length.


def translated(message: str, lang: str) -> str:
    if lang == "en" or len(message) > _LONGEST:
        return message
    for pattern, translation in _patterns(lang):
        if match := pattern.fullmatch(message):
            fields = {
                name: text if name in _VERBATIM else translated(text, lang)
                for name, text in match.groupdict().items()
            }
            return translation.format_map(fields)
    return message


def phrases(lang: str) -> dict[str, str]:
    return tomllib.loads((MESSAGES / f"{lang}.toml").read_text(encoding="utf-8"))


@cache
def _patterns(lang: str) -> list[tuple[re.Pattern[str], str]]:
    def pattern(english: str) -> re.Pattern[str]:
        literal = re.escape(english).replace(r"\(s\)", "s?")
        return re.compile(
            re.sub(r"\\{(\w+)\\}", lambda f: f"(?P<{f[1]}>{_VERBATIM.get(f[1], '.+?')})", literal)
        )

    return [(pattern(english), translation) for english, translation in phrases(lang).items()]
