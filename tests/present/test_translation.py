import ast
import re
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import longaxis
from longaxis.cli import program
from longaxis.present.words.translation import phrases, translated

ENGLISH = re.compile(r"(?<![-\w])[A-Za-z]+ [a-z]{2,}")
CLEAN = "姓名,数学,物理\n甲,80,85\n乙,90,80\n丙,70,75\n丁,60,70\n戊,85,90\n"
MISHAPS = {
    "title, gap and total": ("成绩表\n" + CLEAN + "己,,70\n合计,385,470\n", []),
    "no header": ("1.5,2\n3,4.5\n5,7\n", []),
    "empty": ("", []),
    "header only": ("甲,乙\n", []),
    "one row": ("甲,乙\n1.5,2\n", []),
    "no numbers": ("甲,乙\n丙,丁\n戊,己\n", []),
    "text in a column": (CLEAN + "己,缺考,70\n", ["--columns", "数学,物理"]),
    "ragged": (CLEAN + "己,1,2,3\n", []),
    "infinite": (CLEAN + "己,inf,2\n", []),
    "unknown column": (CLEAN, ["--exclude", "化学"]),
    "nothing left": (CLEAN, ["--exclude", "数学,物理"]),
    "too many components": (CLEAN, ["-k", "3"]),
    "constant": ("甲,乙\n1.5,2\n1.5,2\n1.5,2\n", []),
    "wrong ending": (CLEAN, ["-o", "lesson.pdf"]),
    "no folder": (CLEAN, ["-o", "nowhere/lesson.html"]),
    "no file": (None, []),
}


@pytest.mark.parametrize("name", MISHAPS)
def test_what_a_student_meets_is_translated(name, tmp_path, monkeypatch):
    text, options = MISHAPS[name]
    monkeypatch.chdir(tmp_path)
    if text is not None:
        Path("成绩.csv").write_text(text, encoding="utf-8")
    command = ["explain", "成绩.csv", "--lang", "zh", *options]
    told = CliRunner().invoke(program, command).stderr.splitlines()
    assert told
    assert not [line for line in told if ENGLISH.search(line)]


def test_the_users_own_words_stay():
    message = "Error: marks.csv, line 7, column 'text': 'empty' is not a number. Correct it,"
    message += " declare it missing with --na, or leave the column out with --exclude."
    assert "第 7 行，'text' 列：'empty' 不是数字" in translated(message, "zh")
    assert (
        translated("Labels: text (text), {n} (empty)", "zh") == "标签列：text（文本）、{n}（空列）"
    )
    assert translated("Analysed: mean", "zh") == "参与分析：mean"
    assert translated("Something new.", "zh") == "Something new."


def test_a_lesson_refuses_in_its_own_language():
    with pytest.raises(longaxis.InputError, match="最多只有 2 个"):
        longaxis.explain(np.eye(2), 3, lang="zh")


def test_every_phrase_is_still_said():
    """When a message is reworded, its key in the catalogue must follow."""
    said = "\n".join(
        node.value
        for path in Path(longaxis.__file__).parent.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if isinstance(node, ast.Constant) and isinstance(node.value, str)
    )
    clauses = {
        clause.strip()
        for english in phrases("zh")
        for clause in re.split(r"{\w+}|\w+\(s\)|[.:] ", english)
    }
    assert not [c for c in clauses if c.count(" ") > 4 and c not in said]
