"""Whole-process time and memory of the report on long tables, beside `longaxis fit`.

    python benchmarks/report.py [--folder DIR] [NAME ...]

`commands.py` times the report and the lesson on other shapes.
"""

from processes import SHAPES, arguments, compare

LONG = {"million": (1_000_000, 20), "ten-million": (10_000_000, 20)}
SHAPES.update(LONG)

if __name__ == "__main__":
    settings = arguments(__doc__.splitlines()[0], LONG)
    for name in settings.names or LONG:
        for command, *output in (["fit"], ["report", "-o", "out.html"]):
            compare(
                f"{command} {name}", [command, f"{name}.csv", "--scale", *output], None, settings
            )
