"""Training examples for the selector, made from known pairs and the places where their terms stand."""

import random
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rapidfuzz.distance import Indel

from byomei.mining.alignment import Links
from byomei.mining.features import Context, describe
from byomei.mining.language import Language
from byomei.mining.sightings import CONTEXT, Sighting, sight, term_key

NO_TRANSLATION = -1

# One entry of a glossary or a table, then what parts it from the next.
_ENTRIES = (
    "{e} {t}",
    "{e} {t}",
    "{e}{t}",
    "{e}:{t}",
    "{e}: {t}",
    "{e}. {t}",
    "{e}({t})",
    "{e} ({t})",
    "{e}•{t}",
    "{e};XY {t}",
    "{e}. ICD9. {t}",
    "({e}) {t}",
    "{t} {e}",
    "{t}{e}",
    "{t}:{e}",
    "{t} XY: ({e})",
    "{t},{e}",
)
# What may stand before a term inside its bracket: a catalogue number, or another English name.
_LEADS = ("MIM# {n}, ", "OMIM {n}; ", "{o}, ", "{o}、", "{o}; ", "{o} (", "{o} or ")
_PARTINGS = (". ", ". ", "。", "; ", " 12. ", ". 270.6. ", " ... ", "•", "、")


class Example(NamedTuple):
    context: Context
    answer: int  # an index into the context's spans, or NO_TRANSLATION
    weight: float


def label(contexts: Sequence[Context], translations: set[str], weight: float) -> Iterator[Example]:
    """With no `translations`, the term is known to have none in the text."""
    for context in contexts:
        keys = [span.key for span in context.spans]
        if listed := translations.intersection(keys):
            yield Example(context, keys.index(max(sorted(listed), key=len)), weight)
        elif not translations or not _may_hold_another(context, translations):
            yield Example(context, NO_TRANSLATION, weight)


def _may_hold_another(context: Context, translations: set[str]) -> bool:
    """Lists seldom give every valid translation, so such a place teaches nothing."""
    sighting = context.sightings[0]
    if sighting.glossed:
        return True
    inside_a_phrase = any(side.isascii() and side.isalpha() for side in (sighting.before[-2:-1], sighting.after[1:2]))
    return not inside_a_phrase and any(
        Indel.normalized_similarity(span.key, known) > 0.6 for span in context.spans for known in translations
    )


def _with_latin_part(english: str, translation: str, other_term: str, chance: random.Random) -> tuple[str, str]:
    """A made-up pair that keeps a name, a letter or a number as it is, as 血友病B and Turner症候群 do."""
    space = chance.choice(("", " "))
    symbol = "".join(chance.choices("ABCDEGHKLMPQTVX", k=chance.choice((1, 1, 2, 3)))) + chance.choice(("", "", "2"))
    if chance.random() < 0.4:
        return f"{english} {symbol}", f"{translation}{space}{symbol}"
    name = chance.choice((symbol, other_term.split()[0].title()))
    return f"{name} {english}", f"{name}{space}{translation}"


def _with_companion(
    first: tuple[str, str], second: tuple[str, str], language: Language, chance: random.Random
) -> tuple[str, str]:
    """A made-up long name, whose translation runs across a function word."""
    return f"{first[0]} with {second[0]}", chance.choice(language.with_forms).format(a=first[1], b=second[1])


def rearranged(
    examples: Sequence[Example], count: int, language: Language, links: Links, seed: int
) -> Iterator[Example]:
    """The examples' pairs in other surroundings: after one another's sentences, in glossaries, or untranslated.

    Most running text has one layout and easy boundaries, which would leave the selector unready for the rest.
    """
    chance = random.Random(seed)
    pairs, openings, sequels = {}, [], []
    for context, answer, _ in examples:
        sighting, span = context.sightings[0], context.spans[answer]
        if answer != NO_TRANSLATION and sighting.glossed and (at := sighting.before.rfind(span.written)) >= 0:
            pairs[sighting.english] = span.written
            if language.native.search(sighting.before[:at][-2:]):
                openings.append(sighting.before[:at])
            sequels.append(sighting.after[1:].lstrip())
    listed = sorted(pairs.items())
    mixed = [pair for pair in listed if not language.native.fullmatch(pair[1])] or listed
    for _ in range(count if listed else 0):
        english, translation = chance.choice(mixed if chance.random() < 0.15 else listed)
        if chance.random() < 0.2:
            english, translation = _with_latin_part(english, translation, chance.choice(listed)[0], chance)
        elif chance.random() < 0.06:
            english, translation = _with_companion((english, translation), chance.choice(listed), language, chance)
        opening, sequel = chance.choice(openings or [""]), chance.choice(sequels)
        layout = chance.random()
        if layout < 0.12:
            space = chance.choice(("", " "))
            before, after, translation = opening + space, space + sequel, ""
        elif layout < 0.17:
            lead = chance.choice(_LEADS).format(n=chance.randrange(100_000, 700_000), o=chance.choice(listed)[0])
            before, after = f"{opening}{translation}({lead}", f"){sequel}"
        elif layout < 0.62:
            before, after = f"{opening}{translation}(", f"){sequel}"
        else:
            entry, parting = chance.choice(_ENTRIES), chance.choice(_PARTINGS)
            previous, following = (entry.format(e=e, t=t) for e, t in chance.choices(listed, k=2))
            left, right = entry.format(e="\0", t=translation).split("\0")
            before = chance.choice((previous + parting, previous + parting, opening + parting, "")) + left
            after = right + chance.choice((parting + following, parting + following, parting + sequel, sequel, ""))
        key = term_key(english)
        glossed = any(found.key == key for found in sight("", before + english + after, language, None))
        sighting = Sighting(key, english, before[-CONTEXT:], after[:CONTEXT], "", glossed, 0)
        contexts = describe([sighting], language, links if chance.random() < 0.8 else {})
        made = label(contexts, {language.key(translation)} - {""}, 0.3)
        yield from (one for one in made if one.answer != NO_TRANSLATION or not translation)
