import re
from pathlib import Path
from string import Formatter

import pytest

import longaxis
from longaxis.analysis.advice import TEMPLATES
from longaxis.analysis.ranks import Ranks
from longaxis.present.words.catalogue import LANGUAGES, MESSAGES, Words, entries
from longaxis.present.words.naming import is_chinese

TOPICS = sorted({path.name.split(".")[0] for path in MESSAGES.glob("*.en.toml")})
SOURCE = "\n".join(
    path.read_text(encoding="utf-8")
    for path in Path(longaxis.__file__).parent.rglob("*")
    if path.suffix in (".py", ".html")
)


def english(topic):
    """The advice itself is worded by the analysis layer."""
    own = {f"{kind}_text": text for kind, text in TEMPLATES.items()}
    return entries(topic, "en") | (own if topic == "advice" else {})


def forms(entry):
    return list(entry.values()) if isinstance(entry, dict) else [entry]


def fields(entry):
    return {name for text in forms(entry) for _, name, _, _ in Formatter().parse(text) if name}


@pytest.mark.parametrize("lang", LANGUAGES[1:])
@pytest.mark.parametrize("topic", TOPICS)
def test_every_message_has_a_translation_with_the_same_fields(topic, lang):
    translated = entries(topic, lang)
    assert translated.keys() == english(topic).keys()
    for name, entry in english(topic).items():
        counts = {"count", "total"} if name == "and_more" else {"count"}
        assert fields(translated[name]) - counts == fields(entry) - counts, name
        has_words = re.search("[a-z]{3}", re.sub("{.*?}", "", forms(entry)[0]))
        assert not has_words or all(map(is_chinese, forms(translated[name]))), name


def test_every_key_in_the_source_is_in_the_catalogue():
    keys = set(re.findall(rf"""["']({"|".join(TOPICS)})\.(\w+)["']""", SOURCE))
    keys = {key for key in keys if key[1] not in ("html", "py", "csv")}
    keys |= {("advice", kind) for kind in TEMPLATES}
    keys |= {("report", f"rule_{rule}") for rule in Ranks(*Ranks._fields).counts}
    assert len(keys) > 150
    assert not [(topic, name) for topic, name in keys if name not in english(topic)]


def test_lists_and_plurals_follow_the_language():
    assert Words().listed("abc") == "a, b and c"
    assert Words().listed("abc", most=2, total=1200) == "a, b and 1,198 more"
    assert Words("zh").listed("甲乙丙", most=2) == "甲、乙等 3 个"
    assert Words()("common.dropped", count=1).startswith("1 row with")


def test_an_unknown_language_is_refused():
    with pytest.raises(longaxis.InputError, match="'en', 'zh'"):
        longaxis.explain("students", lang="fr")
