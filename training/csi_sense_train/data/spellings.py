"""Finds one thing that a table spells in two ways, which makes two classes of one, or two people."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import get_close_matches

from csi_sense.errors import CsiSenseError

LETTER = r"[^\W\d_]"
TYPO_LIKENESS = 0.8
SHORTEST_TYPO = 4

Column = Sequence[tuple[int, str]]
"""Each cell, with its line."""
Twins = Iterator[tuple[str, str]]


def check_factor(name: str, column: Column) -> None:
    _refuse(name, column, _punctuated_differently(Counter(text for _, text in column)))


def check_labels(column: Column) -> None:
    counts = Counter(text for _, text in column)
    for twins in (_punctuated_differently, _with_and_without_ing, _mistyped):
        _refuse("label", column, twins(counts))


def _refuse(name: str, column: Column, twins: Twins) -> None:
    for pair in twins:
        lines = {text: line for line, text in reversed(column)}
        one, other = (f"{text!r} (line {lines[text]})" for text in pair)
        raise CsiSenseError(f"{name} {one} and {other} look like one; spell them alike, or less alike")


def _squeezed(text: str) -> str:
    """Only after a letter, since -90 is not 90, nor 1.5 15."""
    return re.sub(rf"(?<={LETTER})[\s_.-]+", "", unicodedata.normalize("NFKC", text))


def _punctuated_differently(counts: Counter[str]) -> Twins:
    spellings: dict[str, str] = {}
    for text in counts:
        if (first := spellings.setdefault(_squeezed(text), text)) != text:
            yield first, text


def _with_and_without_ing(counts: Counter[str]) -> Twins:
    spellings = {_squeezed(label): label for label in counts}
    for label in counts:
        # As in walking, waving and running.
        for ending, plain in (("ing", ""), ("ing", "e"), (r"(.)\1ing", r"\1")):
            other = spellings.get(_squeezed(re.sub(rf"{ending}(?!{LETTER})", plain, label)), label)
            if other != label:
                yield other, label


def _mistyped(counts: Counter[str]) -> Twins:
    """Close to a far commoner label. Two that are both common are meant, as month and mouth."""
    for label, count in counts.items():
        commoner = [other for other in counts if counts[other] >= 2 * count]
        for other in get_close_matches(label, commoner, cutoff=TYPO_LIKENESS):
            own, others = (set(re.findall(f"{LETTER}+", text)) for text in (label, other))
            # A number or a short word is no slip: `gesture a` is not `gesture b`.
            words = [word for word in others - own if len(word) >= SHORTEST_TYPO]
            if any(get_close_matches(word, words, cutoff=TYPO_LIKENESS) for word in own - others):
                yield other, label
