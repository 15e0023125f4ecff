import random
import re

import pytest

from rerank.text.sentence import Sentence
from rerank.text.spelling import leaf, spell
from rerank.text.tokeniser import LONGEST_SENTENCE, Tokeniser

PENN = Tokeniser()


def shown(sentences):
    return " | ".join(" ".join(sentence.tokens) for sentence in sentences)


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("I'd've gone, but she won't.", "I 'd 've gone , but she wo n't ."),
        ("The cook’s dogs’ bowls aren’t full", "The cook ’s dogs ’ bowls are n’t full"),
        ("You cannot wait till o'clock in the '90s", "You can not wait till o'clock in the '90s"),
        ("It costs $1,200.50 (or 3.5%) at 9:30.", "It costs $ 1,200.50 ( or 3.5 % ) at 9:30 ."),
        ("A well-known U.S.-based firm--AT&T—won", "A well-known U.S.-based firm -- AT&T — won"),
        (
            "See https://example.org/a_(b)?c=1, or a.b@example.org.",
            "See https://example.org/a_(b)?c=1 , or a.b@example.org .",
        ),
        ("Ca2+ rose [1,2] at 37°C...", "Ca2+ rose [ 1 , 2 ] at 37 °C ..."),
        ("Dr. Li, Jr., saw E. coli in Fig. 3.", "Dr. Li , Jr. , saw E. coli in Fig. 3 ."),
        (
            "It fell from +3 to -4.5 (-1,200) in 2-3 days, 5kg - or 9",
            "It fell from +3 to -4.5 ( -1,200 ) in 2-3 days , 5 kg - or 9",
        ),
        (
            "I was runnin’ o' course, so 'begin' and 'come in'",
            "I was runnin’ o' course , so ' begin ' and ' come in '",
        ),
        (
            "Use git+ssh://a.org/b.git, file:///c or mailto:d@e.org.",
            "Use git+ssh://a.org/b.git , file:///c or mailto:d@e.org .",
        ),
        ("Nice:) so s**t :-P <3 ^_^ at 's-Heerenberg", "Nice :) so s**t :-P <3 ^_^ at 's-Heerenberg"),
        (
            "thats why im sure theyre well, its IM were dont",
            "that s why i m sure they re well , its IM were do nt",
        ),
        ("He said no.", "He said no ."),
        ("«Cafe\u0301» 👩\u200d🔬 co\u00adop 6\u00a0kg", "« Cafe\u0301 » 👩\u200d🔬 co\u00adop 6 kg"),
        (
            "`` It -LRB- he -RRB- ca n't , '' Al 's dog said .",
            "`` It -LRB- he -RRB- ca n't , '' Al 's dog said .",
        ),
    ],
)
def test_tokens(text, tokens):
    assert PENN.sentence(text).tokens == tokens.split(" ")


@pytest.mark.parametrize(
    ("prose", "sentences"),
    [
        ("It rained. We left! Did you? Yes.", "It rained . | We left ! | Did you ? | Yes ."),
        (
            "‘Go home.’ We went. (It was late.) Good.",
            "‘ Go home . ’ | We went . | ( It was late . ) | Good .",
        ),
        ('"Why?" she asked. "Why?" Mr. Li asked.', '" Why ? " she asked . | " Why ? " Mr. Li asked .'),
        ("Mr. J. A. Li came at 6 p.m. on Jan. 5.", "Mr. J. A. Li came at 6 p.m. on Jan. 5 ."),
        ("We left the U.S. It was May.", "We left the U.S. | It was May ."),
        ("Take vitamin C. The rest can wait.", "Take vitamin C . | The rest can wait ."),
        ("Li et al. (2003) agree. p53 binds.", "Li et al. ( 2003 ) agree . | p53 binds ."),
        ("It grew.[3] It fell.Then it rose.", "It grew . [ 3 ] | It fell . | Then it rose ."),
        ("A Title\r\n \r\nThe old\r\n barn fell.", "A Title | The old barn fell ."),
        ("1. Open it... and wait.\n2. Shut it.", "1. Open it ... and wait . | 2. Shut it ."),
        ("it was good. was it? yes.", "it was good . | was it ? | yes ."),
        ("It binds the receptor.4,5 Others do not.", "It binds the receptor . 4 , 5 | Others do not ."),
        ("It sank.[7, 8] Nobody knew.", "It sank . [ 7 , 8 ] | Nobody knew ."),
        ("The min. depth (elev. 20) is low.", "The min. depth ( elev. 20 ) is low ."),
        (
            "See Ash v. Elm Mfg. Co., 4 F. 3d 9 (2d Cir. 1993). We agree.",
            "See Ash v. Elm Mfg. Co. , 4 F. 3d 9 ( 2d Cir. 1993 ) . | We agree .",
        ),
        ("It lacks vitamin D. Children need more.", "It lacks vitamin D . | Children need more ."),
        (
            "“Who rang?” Uncle Ned inquired. “Not me!” The door shut.",
            "“ Who rang ? ” Uncle Ned inquired . | “ Not me ! ” | The door shut .",
        ),
        ("It was _over._ We left! 🎉 So did he.", "It was _over . _ | We left ! 🎉 | So did he ."),
        ("1) Dig a hole 2) Plant it", "1 ) Dig a hole | 2 ) Plant it"),
        ("• Red wine • White wine", "• Red wine | • White wine"),
        ("We saw Gone With The Wind and read The Times.", "We saw Gone With The Wind and read The Times ."),
        ("We met at the café. 20 people came.", "We met at the café . | 20 people came ."),
        (
            "Open node.12 with it, as is his wont, or I wont.",
            "Open node.12 with it , as is his wont , or I wo nt .",
        ),
        (
            "“Oh! how I wish it,” said she. But, alas! it shut.",
            "“ Oh ! how I wish it , ” said she . | But , alas ! it shut .",
        ),
        ("It grew. [1, 4, 7, 9, 12] It fell.", "It grew . [ 1 , 4 , 7 , 9 , 12 ] | It fell ."),
        (
            "On Nov. 20 the U.S.'s envoy joined Yahoo! in May.",
            "On Nov. 20 the U.S. 's envoy joined Yahoo! in May .",
        ),
        (" \n\n\t", ""),
    ],
)
def test_sentence_ends(prose, sentences):
    assert shown(PENN.sentences(prose)) == sentences


def test_conventions_come_from_the_treebank_and_survive_saving():
    treebank = [
        line.split() for line in ("Wild - type and / or anti-mouse stock", "Two - day mice sensu. lato")
    ]
    learned = Tokeniser.from_state(Tokeniser.for_treebank(treebank * 3).state())
    text = "Long-term anti-rat mg/ml sensu. Li"
    assert shown(learned.sentences(text)) == "Long - term anti-rat mg / ml sensu. Li"
    assert shown(PENN.sentences(text)).startswith("Long-term anti-rat mg/ml sensu")
    with pytest.raises(ValueError, match="abbreviations"):
        Tokeniser.from_state(learned.state() | {"abbreviations": [1]})


def test_prose_is_the_same_however_it_arrives_and_loses_nothing():
    rng = random.Random(1)
    parts = [
        *" .?!\"'()[]-_/:@",
        " ",
        " ",
        ". ",
        "\n",
        "\r\n",
        "\r",
        "Mr",
        "The",
        "a",
        "n't",
        "U.S",
        "1",
        "”",
    ]
    for _ in range(300):
        text = "".join(rng.choices(parts, k=120))
        cuts = sorted(rng.sample(range(len(text)), 30))
        pieces = [text[start:end] for start, end in zip([0, *cuts], [*cuts, len(text)], strict=True)]
        sentences = list(PENN.sentences(text))
        assert [sentence for batch in PENN.stream(pieces) for sentence in batch] == sentences
        assert "".join(token for one in sentences for token in one.tokens) == re.sub(r"\s", "", text)
        assert all(one.tokens == [text[start:end] for start, end in one.offsets] for one in sentences)
        assert all(one.text == text[one.offsets[0][0] : one.offsets[-1][1]] for one in sentences)


def test_prose_without_an_end_comes_out_in_pieces_before_it_is_all_read():
    def endless():
        while True:
            yield "and so on " * 100

    first = next(sentence for batch in PENN.stream(endless()) for sentence in batch)
    assert LONGEST_SENTENCE - 3 < len(first.tokens) <= LONGEST_SENTENCE and first.tokens[-1] == "on"


@pytest.mark.parametrize(
    ("middle", "ends", "begins"),
    [
        ("red, cold; dry, and old", ";", "dry"),
        ("red, cold, and we ate, dry", ",", "and"),
        ("red and cold but we ate and dry", "cold", "but"),
        ("Dr. Li, cold", ",", "cold"),
    ],
)
def test_run_on_prose_is_cut_at_its_best_break(middle, ends, begins):
    first, second = Tokeniser(longest=20).sentences(f"{'word ' * 6}{middle}{' word' * 12} Mr. Li")
    assert (first.tokens[-1], second.tokens[0], second.tokens[-2]) == (ends, begins, "Mr.")


@pytest.mark.parametrize("seed", range(20))
def test_pieces_fit_lose_nothing_and_do_not_depend_on_how_the_text_arrives(seed):
    rng, tokeniser = random.Random(seed), Tokeniser(longest=12)
    text = " ".join(
        rng.choices(["dog"] * 9 + ["don't", "Mr.", "e.g.", "and", "a,", "(b)", 'Go!")', "x;y"], k=200)
    )
    whole = list(tokeniser.sentences(text))
    assert max(len(sentence.tokens) for sentence in whole) <= 12
    assert "".join(token for sentence in whole for token in sentence.tokens) == text.replace(" ", "")
    pieces = (text[at : at + 7] for at in range(0, len(text), 7))
    assert [sentence for batch in tokeniser.stream(pieces) for sentence in batch] == whole


def test_models_see_only_the_ends_of_a_very_long_token():
    assert spell(["a" + "\\" * 10**6 + "z", "1\\\\/2"]) == ["a" + "\\" * 998 + "z", "1/2"]


@pytest.mark.parametrize(
    ("tokens", "words"),
    [
        ('a " b " c', "a `` b '' c"),
        ('It ended . "', "It ended . ''"),
        ("“ a ” « b » ‘ c ’", "`` a '' `` b '' ` c '"),
        ("the ' big ' dogs ' 5 ' end", "the ` big ' dogs ' 5 ' end"),
        ("( [ { g(x) -LRB- } ] )", "-LRB- -LSB- -LCB- g-LRB-x-RRB- -LRB- -RCB- -RSB- -RRB-"),
        ("n’t — … 1\\/2 cafe\u0301 _very_ \u00a0 \u200b", "n't -- ... 1/2 café very _ \u200b"),
    ],
)
def test_spelling(tokens, words):
    assert spell(tokens.split(" ")) == words.split(" ")
    assert spell(words.split(" ")) == words.split(" ")


def spelled(sentence):
    return spell(sentence.tokens, sentence.offsets)


def test_spacing_directs_a_quote_that_began_in_an_earlier_sentence():
    assert spelled(PENN.sentence('Go," he said, "now')) == ["Go", ",", "''", "he", "said", ",", "``", "now"]


def test_leaves_change_only_round_brackets_and_spaces():
    assert [leaf(token) for token in ["f(x)", "[", '"', "1\u00a02"]] == ["f-LRB-x-RRB-", "[", '"', "1_2"]


def test_models_see_the_apostrophes_and_letters_that_were_left_out():
    assert spelled(PENN.sentence("im sure thats talkin'")) == ["I", "'m", "sure", "that", "'s", "talking"]
    assert spelled(Sentence.of(["AT&amp;T", "&#39;s"])) == ["AT&T", "'s"]
    assert spell(["that", "s"]) == ["that", "s"]


def test_an_added_abbreviation_never_ends_a_sentence():
    text = "Ask the Temp. He knows."
    added = Tokeniser(PENN.conventions.with_abbreviations(["Temp."]))
    assert (len(list(PENN.sentences(text))), shown(added.sentences(text))) == (2, "Ask the Temp. He knows .")
