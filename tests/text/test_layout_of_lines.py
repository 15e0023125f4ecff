"""Which line breaks end a sentence."""

import random
import textwrap

import pytest

from rerank.text.layout import HARD_BREAK, with_hard_breaks

PROSE = (
    "When the tide had turned, Captain Ames took the Marigold out past Gull Rock, where the Harbour Board "
    "had laid three new buoys in March. Nobody on board - not even Ada - believed that they would be home "
    "before Sunday, and in the end they were 12. That is what the Evening Post said."
)


def parts(text):
    marked = "".join(with_hard_breaks([text]))
    assert len(marked) == len(text)
    return [" ".join(part.split()) for part in marked.split(HARD_BREAK) if part.strip()]


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "lines",
    [
        ["A Day Out", "We took the early train to the coast, and we were on the beach before nine."],
        [
            "what time is it in lima right now",
            "remind me to buy milk when i get to the shop",
            "add eggs to my list for the weekend please",
            "how long will it take to drive to the coast",
        ],
        ["Ann: did anybody see where the spare keys went last night", "Bob: no idea", "Ann: never mind."],
        ["- Fetch it", "- Unpack it into a folder that is on your search path", "Then run the tests."],
        ["Results", "=======", "None were found."],
        ["You will need:", "* two eggs", "* some flour", "Then heat the pan."],
        ["(a) the seller pays,", "(b) the buyer collects"],
        ["call mum", "how far is the moon", "remind me to buy some milk on the way home from work", "stop"],
        [
            "Council votes to close the old swimming baths",
            "Storm leaves thousands without power again",
            "Local team wins the cup after extra time",
        ],
        ["Dear Ms. Okoro,", "Thank you for your letter of the ninth, which reached me only this morning."],
        ["word " * 99 + "end", "and another long line " * 20 + "too"],
    ],
    ids=[
        "title",
        "like lengths",
        "chat",
        "last item",
        "underlined",
        "bullets",
        "letters",
        "requests",
        "headlines",
        "greeting",
        "long",
    ],
)
def test_lines_that_stand_alone(lines, end):
    assert parts(end.join(lines) + end) == lines


@pytest.mark.parametrize("width", range(30, 120, 7))
def test_wrapped_prose_stays_joined_at_any_width(width):
    assert parts(textwrap.fill(PROSE, width)) == [PROSE]


def test_a_wrapped_item_stays_whole():
    items = [f"{number}. {PROSE}" for number in (1, 2)]
    assert parts("\n".join(textwrap.fill(item, 70, subsequent_indent="   ") for item in items)) == items


@pytest.mark.parametrize(
    "text",
    [
        "If it rains,\nwe stay at the\nRed Lion\nand wait.",
        "I met him at the old station in\nLyon last year.",
        "We need\n$5 million by then.",
        f"https://example.org/{'a' * 130}\nsays that the board would soon meet our friend\nJohn Smith.",
        "> The room on the top floor that we asked for\n> is taken. Let me know what\n> you think.",
    ],
)
def test_ragged_lines_of_one_sentence_stay_joined(text):
    assert parts(text) == [" ".join(text.split())]


def test_the_breaks_do_not_depend_on_how_the_text_arrives():
    rng = random.Random(0)
    for _ in range(100):
        text = "".join(
            rng.choices(["a b ", "The end.", "\n", "\r\n", "\r", "- ", " ", "x" * 150, "1. "], k=60)
        )
        cuts = [0, *sorted(rng.sample(range(len(text)), 20)), len(text)]
        pieces = [text[start:end] for start, end in zip(cuts, cuts[1:], strict=False)]
        assert "".join(with_hard_breaks(pieces)) == "".join(with_hard_breaks([text]))
