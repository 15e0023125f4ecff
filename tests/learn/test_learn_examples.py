import random
import re
import runpy
import subprocess
import sys
from pathlib import Path

from rerank.annotation.annotator import Annotator
from rerank.learn.labels import LabelEncoder
from rerank.trees.brackets import read_tree

ROOT = Path(__file__).parents[2]


def run_example(name, *arguments):
    command = [sys.executable, ROOT / "examples" / name, *arguments]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def sentence(choose):
    """The preposition decides where its phrase attaches."""

    def noun():
        return f"(NP (DT the) {choose(['', '(JJ old)'])} (NN {choose(['dog', 'cat', 'fork', 'jar'])}))"

    rest = choose([noun(), f"{noun()} (PP (IN with) {noun()})", f"(NP {noun()} (PP (IN of) {noun()}))"])
    return f"(TOP (S {noun()} (VP (VBD {choose(['saw', 'hit'])}) {rest}) (. .)))"


def test_label_encoder_gives_each_label_its_own_columns():
    encoder = LabelEncoder([["a", "b"], ["b", "c", "a"]], "xyx", min_count=2)
    groups = encoder.groups([["b", "c"], [], ["a", "b"]], ["y", "x", "unseen"])
    assert groups.scores([1, 10, 100, 1000]).tolist() == [100, 1000, 0, 0, 101, 1010]
    assert groups.best.tolist() == [False, True, True, False, False, False]


def test_every_learner_tells_made_up_senses_apart(tmp_path, monkeypatch):
    choose = random.Random(0).choice
    clues = {"money": ["loan", "cash"], "river": ["mud", "reeds"], "turn": ["wing", "pilot"]}
    instances = [
        f'<instance id="{sense}{k}">\n<answer instance="{sense}{k}" senseid="{sense}"/>\n<context>\n'
        f'<wf pos="DT">{choose(["a", "the"])}</wf> <head> <wf pos="NN">bank</wf></head> '
        f'<wf pos="NN">{choose(words)}</wf>\n</context>\n</instance>\n'
        for sense, words in clues.items()
        for k in range(40)
    ]
    corpus = tmp_path / "corpora" / "senseval"
    corpus.mkdir(parents=True)
    monkeypatch.setenv("NLTK_DATA", str(tmp_path))
    (corpus / "bank.pos").write_text(f'<lexelt item="bank-n">\n{"".join(instances)}</lexelt>\n')
    lines = run_example("word_senses.py").splitlines()
    results = {learner: float(accuracy) for _, learner, accuracy in (line.split("\t") for line in lines)}
    assert results.pop("commonest sense") < 50
    assert results == dict.fromkeys(["Naive Bayes", "perceptron", "logistic regression", "MLP"], 100)


def test_the_oracle_rebuilds_the_gold_dependencies():
    example = runpy.run_path(str(ROOT / "examples" / "dependency_parser.py"))
    choose = random.Random(1).choice
    for text in ["(TOP (UH Hi))", *(sentence(choose) for _ in range(20))]:
        tree = read_tree(text)
        state = example["State"](tree)
        for _, action in example["decisions"]([tree]):
            assert action in state.legal()
            state.apply(action)
        assert state.governors == Annotator().dependencies([tree])[0].governors


def test_the_dependency_parser_learns_a_made_up_language(tmp_path):
    choose = random.Random(0).choice
    (tmp_path / "trees.mrg").write_text("\n".join(sentence(choose) for _ in range(100)))
    assert "test 100.0" in run_example("dependency_parser.py", tmp_path / "trees.mrg")


def test_the_manual_s_code_runs(capsys):
    scope = {}
    for code in re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "learners.md").read_text(), re.DOTALL):
        exec(code, scope)
    assert capsys.readouterr().out == "[1 2]\nriver\n"
