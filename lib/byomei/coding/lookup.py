"""Ranked codes for single terms."""

from collections.abc import Sequence

from byomei.coding.index import Index
from byomei.coding.lexicon import NO_ENTRY
from byomei.coding.ranker import Ranked, Ranker
from byomei.coding.results import Match
from byomei.text.normalise import term_key

# A term whose best code is less likely than this is no disease. Lesser codes are listed down to the second figure.
_LEAST_BEST = 0.05
_LEAST = 0.005
_SIDES = ("両側", "左右", "右", "左", "両")
_AS_KATAKANA = {point: point + 0x60 for point in range(ord("ぁ"), ord("ゖ") + 1)}


def look_up(terms: Sequence[str], index: Index, ranker: Ranker, limit: int) -> list[list[Match]]:
    keys = [term_key(term) for term in terms]
    found = {key: _listed(key, index) for key in keys}
    inexact = [key for key, listed in found.items() if listed is None]
    for key, ranked in zip(inexact, ranker.rank(inexact, limit), strict=True):
        is_disease = ranked and ranked[0].probability >= _LEAST_BEST
        found[key] = [one for one in ranked if one.probability >= _LEAST] if is_disease else []
    return [[_match(index, one) for one in (found[key] or [])[:limit]] for key in keys]


def _listed(key: str, index: Index) -> list[Ranked] | None:
    """What the lexicon says of a key; None if it says nothing."""
    lexicon = index.lexicon
    side = next((side for side in _SIDES if key.startswith(side)), "")
    for spelling in (key, key[len(side) :], key.translate(_AS_KATAKANA)):
        if spelling in lexicon.terms:
            return [Ranked(lexicon.terms[spelling], 1.0)]
    if key not in lexicon.senses:
        return None
    # With no record to tell the senses apart, the default sense counts three times.
    weights: dict[str, tuple[int, int]] = {}
    for sense in sorted(lexicon.senses[key], key=lambda sense: bool(sense.when)):
        code = "" if sense.entry == NO_ENTRY else index.catalogue.entries[sense.entry].icd10
        weights.setdefault(code, (sense.entry, 1 if sense.when or weights else 3))
    total = sum(weight for _, weight in weights.values())
    return [Ranked(entry, weight / total) for entry, weight in weights.values() if entry != NO_ENTRY]


def _match(index: Index, ranked: Ranked) -> Match:
    entry = index.catalogue.entries[ranked.entry]
    return Match(entry.icd10, entry.icd10_secondary, entry.name, entry.claims_code, round(ranked.probability, 3))
