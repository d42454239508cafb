"""The analysis layer's advice, in the reader's language."""

from longaxis.analysis.advice import Advice
from longaxis.present.pages.document import Text
from longaxis.present.words.catalogue import Words

# These put the whole result in doubt, so the reader meets them before it.
PRESSING = ("units", "class_code", "year", "one_row")


def worded(advice: Advice, words: Words) -> Text:
    """The English is the analysis layer's own; the catalogue has headings and translations."""
    lead = words(f"advice.{advice.kind}")
    text = (
        str(advice) if words.lang == "en" else words(f"advice.{advice.kind}_text", **advice.facts)
    )
    return Text(text, lead, "warning" if advice.kind in (*PRESSING, "batch") else "aside")
