import random

import pytest
from random_trees import damaged, is_refused, one_line, random_tree

from rerank.cli.main import main
from rerank.scoring.evalb import score_lines
from rerank.scoring.evalb_parameters import read_parameters

COLLINS = "# comment\nMAX_ERROR 1\nDELETE_LABEL TOP\nDELETE_LABEL ''\nDELETE_LABEL .\nEQ_LABEL ADVP PRT\n"
OWLS = "(TOP (S (NP (NNS owls)) (VP (VBP hunt)) (. .)))"


@pytest.fixture
def evalb(tmp_path, capsys):
    """Gives the exit status, the fields of each sentence's row, the whole report and the messages."""

    def evalb(gold, test, parameters=COLLINS):
        for name, lines in {"gold": gold, "test": test, "prm": [parameters]}.items():
            (tmp_path / name).write_text("".join(line + "\n" for line in lines), encoding="utf-8")
        status = main(
            ["eval", *(str(tmp_path / name) for name in ("gold", "test")), "--evalb", f"{tmp_path}/prm"]
        )
        out, err = capsys.readouterr()
        return status, [line.split() for line in out.splitlines()[3:] if len(line.split()) == 12], out, err

    return evalb


@pytest.mark.parametrize("settings", ["collins", "unlabelled"])
def test_the_report_is_evalbs_byte_for_byte(shared, capsys, settings):
    folder = shared / "evalb"
    assert (
        main(["eval", f"{folder}/traps.gold", f"{folder}/traps.test", "--evalb", f"{folder}/{settings}.prm"])
        == 0
    )
    output = capsys.readouterr()
    assert output.out.encode() == (folder / f"traps.{settings}.out").read_bytes()
    assert "20 : Length unmatch (3|2)\n22 : Words unmatch (owls|Owls)\n" in output.err


def test_a_row(evalb):
    gold = "(TOP (S (NP-SBJ (A a) (B b)) (PRT (C c)) (. .)))"
    _, _, out, _ = evalb([gold], ["(TOP (S (A a) (NP (X b) (ADVP (C c)))))"])
    assert "\n   1    4    0   66.67  66.67     2      3    3      1      3     2    66.67\n" in out


def test_failed_parses_are_skipped_and_bad_ones_are_errors(evalb):
    status, rows, out, _ = evalb([OWLS] * 6, ["", "(())", "(TOP)", OWLS[:-1], OWLS + ")", OWLS])
    assert (status, [row[2] for row in rows]) == (0, list("222110"))
    assert "Bracketing FMeasure       = 100.00" in out


def test_one_error_more_than_max_error_is_let_through(evalb):
    wrong = OWLS.replace("owls", "bats")
    assert evalb([OWLS] * 2, [wrong] * 2)[0] == 0
    status, rows, out, _ = evalb([OWLS] * 4, [wrong] * 4)
    assert (status, len(rows), "Summary" in out) == (1, 2, False)
    assert evalb([OWLS], [wrong], COLLINS + "EQ_WORD bats owls")[1][0][2] == "0"


def test_unequal_files_are_scored_as_far_as_both_go(evalb):
    status, rows, _, err = evalb([OWLS] * 401, [OWLS] * 400)
    assert (status, len(rows)) == (0, 400)
    assert "401 : Number of lines unmatch (too many lines in gold file)" in err


def test_equal_labels_are_not_transitive_and_no_match_is_nan(evalb):
    assert "=   -nan\n" in evalb(["(A (X a))"], ["(C (X a))"], "EQ_LABEL A B\nEQ_LABEL B C")[2]
    assert evalb(["(A (X a))"], ["(C (X a))"], "LABELED 0")[1][0][5] == "1"


def test_quote_labels_restore_a_deleted_quote(evalb):
    pair = ["(NP (NP (NNS owls) (POS ')) (NNS nests))"], ["(NP (NP (NNS owls) ('' ')) (NNS nests))"]
    assert evalb(*pair)[1][0][2] == "1"
    for gold, test in (pair, pair[::-1]):
        row = evalb(gold, test, COLLINS + "QUOTE_LABEL POS\nQUOTE_LABEL ''")[1][0]
        assert row[2:] == ["0", "100.00", "100.00", "2", "2", "2", "0", "3", "2", "66.67"]


@pytest.mark.parametrize("line", ["LABELLED 1", "MAX_ERROR ten", "EQ_LABEL ADVP", "DELETE_LABEL"])
def test_a_bad_parameter_is_named_with_its_line(evalb, line):
    status, _, out, err = evalb([OWLS], [OWLS], "DEBUG 0\n" + line)
    assert (status, out) == (1, "") and "prm:2: " in err


def test_damaged_parameters_and_trees_are_refused_or_read(tmp_path):
    rng, file = random.Random(0), tmp_path / "file"
    (tmp_path / "prm").write_text(COLLINS + "QUOTE_LABEL .\nQUOTE_LABEL NN")
    parameters = read_parameters(tmp_path / "prm")
    trees = "\n".join(one_line(random_tree(rng)) for _ in range(3)).encode()
    (tmp_path / "gold").write_bytes(trees + b"\n" * 20)
    refused = 0
    for _ in range(500):
        file.write_bytes(damaged(rng, COLLINS.encode()))
        refused += is_refused(read_parameters, file)
        file.write_bytes(b"\n".join((damaged(rng, trees).splitlines() + [b""] * 23)[:22]) + b"\n")
        refused += is_refused(lambda path: list(score_lines(tmp_path / "gold", path, parameters)), file)
    assert 100 < refused < 1000
