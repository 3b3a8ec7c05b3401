"""Every term that leads straight to an entry: the catalogue's names, its other spellings, and synonyms."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from byomei.catalogue.entries import Catalogue
from byomei.catalogue.naming import NamesByCode
from byomei.catalogue.synonyms import Synonym
from byomei.coding.qualifiers import Qualifiers, find_qualifiers
from byomei.coding.words import HEADS, LATIN, ORDINARY, PHRASE
from byomei.errors import ByomeiError
from byomei.text.normalise import key_of, normalise, term_key
from byomei.text.sudachi import words

NO_ENTRY = -1
# Shorter readings and Latin index terms are ordinary words too often: タン, ra, pn.
_SHORTEST_READING = 5
_SHORTEST_LATIN = 4
# An abbreviation of up to this length must have its letter case: Ht is haematocrit, HT hypertension.
_LONGEST_CASED = 4
_LATIN_END = re.compile("[ -~]{2}$|^[ -~]$")


class Sense(NamedTuple):
    entry: int
    when: list[str]
    # The letter cases in which the term has this sense; empty for any.
    spellings: list[str]


@dataclass
class Lexicon:
    # By key. The first `searchable` of them are also candidates for inexact terms.
    terms: dict[str, int]
    searchable: int
    # Terms whose meaning depends on the record or on their letter case.
    senses: dict[str, list[Sense]]
    # Normalised terms with hiragana or punctuation, which would otherwise end a phrase.
    kana_terms: list[str]
    # A phrase that holds none of these endings, or of these Latin words, holds no term.
    anchors: list[str]
    latin_anchors: list[str]
    # The keys of the words of which terms are made.
    words: set[str]
    qualifiers: Qualifiers


def build_lexicon(catalogue: Catalogue, abbreviations: list[Synonym], synonyms: list[Synonym]) -> Lexicon:
    """Synonyms override the catalogue's other spellings, and a hospital's own override its names too."""
    names = [(entry.name, position) for position, entry in enumerate(catalogue.entries)]
    aliases = [(re.sub("[()]", "", term), position) for term, position in catalogue.aliases]
    aliases = [(term, position) for term, position in aliases if _is_distinct(term_key(term))]
    official = _first_by_key(names)
    terms = official | {key: entry for key, entry in _first_by_key(aliases).items() if key not in official}
    # Doctors drop 症 after a word that is a disorder by itself: 尿路感染, 脂質異常.
    stems = {key[:-1]: entry for key, entry in terms.items() if key.endswith("症") and key[:-1].endswith(HEADS)}
    terms |= {key: entry for key, entry in stems.items() if key not in terms and key not in ORDINARY}

    senses = _senses(Resolver(catalogue, terms), official, abbreviations, synonyms)
    for key, found in list(senses.items()):
        if key in terms and (key in official or not key.isascii()):
            found.append(Sense(terms[key], [], []))
        if any(sense.when for sense in found) or found[0].spellings or found[0].entry == NO_ENTRY:
            terms.pop(key, None)
        else:
            terms[key] = senses.pop(key)[0].entry

    spellings = [term for term, _ in names + aliases] + [synonym.term for synonym in abbreviations + synonyms]
    written = {normalise(term).text.strip() for term in spellings}
    worded = {key_of(term): [key for word in words(term) if (key := key_of(word))] for term in sorted(written)}
    searchable = len(terms)
    readings = _first_by_key(catalogue.readings)
    terms |= {key: entry for key, entry in readings.items() if len(key) >= _SHORTEST_READING and key not in terms}
    return Lexicon(
        terms,
        searchable,
        senses,
        sorted({term for term in written if term and not PHRASE.fullmatch(term)} - ORDINARY),
        sorted({*HEADS, *(key[-3:] for key in [*terms, *senses] if not key.isascii() and not key.endswith(HEADS))}),
        sorted({word for term in written if _LATIN_END.search(term) for word in LATIN.findall(term)[-1:]}),
        {word for found in worded.values() for word in found},
        find_qualifiers((found, catalogue.entries[terms[key]].icd10) for key, found in worded.items() if key in terms),
    )


def _senses(
    resolver: "Resolver", official: dict[str, int], abbreviations: list[Synonym], synonyms: list[Synonym]
) -> dict[str, list[Sense]]:
    shipped: dict[str, list[Sense]] = defaultdict(list)
    own: dict[str, list[Sense]] = defaultdict(list)
    for number, synonym in enumerate(abbreviations + synonyms):
        key, entry = term_key(synonym.term), resolver.entry_of(synonym)
        is_abbreviation = number < len(abbreviations)
        is_cased = is_abbreviation and key.isascii() and len(key) <= _LONGEST_CASED
        sense = Sense(
            NO_ENTRY if entry is None else entry,
            [normalise(word).text for word in synonym.when],
            [synonym.term, synonym.term.upper() if synonym.term.istitle() else synonym.term] if is_cased else [],
        )
        if key and synonym.source:
            own[key].append(sense)
        # An abbreviation keeps a sense that the catalogue lacks, so that it is not mistaken for another.
        elif key and (entry is not None or is_abbreviation) and (key not in official or sense.when):
            shipped[key].append(sense)
    for key, senses in own.items():
        shipped[key] = senses + shipped[key] if all(sense.when for sense in senses) else senses
    return dict(shipped)


def _first_by_key(terms: Iterable[tuple[str, int]]) -> dict[str, int]:
    first: dict[str, int] = {}
    for term, entry in terms:
        if key := term_key(term):
            first.setdefault(key, entry)
    return first


def _is_distinct(key: str) -> bool:
    return len(key) >= _SHORTEST_LATIN or not key.isascii()


class Resolver:
    """Finds a synonym's entry by its name or, failing that, by its code."""

    def __init__(self, catalogue: Catalogue, terms: dict[str, int]) -> None:
        self._entries = catalogue.entries
        self._terms = terms
        self._names = NamesByCode(catalogue.entries)

    def entry_of(self, synonym: Synonym) -> int | None:
        """NO_ENTRY for a term that means no disease; None for one whose disease the catalogue lacks."""
        if not synonym.name and not synonym.icd10:
            return NO_ENTRY
        name = term_key(synonym.name)
        named = self._terms.get(name, self._terms.get(name + "症"))
        # A shipped synonym follows the catalogue where the two code a name differently.
        if named is not None:
            entry = self._entries[named]
            if synonym.icd10 in (None, entry.icd10) or (not synonym.source and term_key(entry.name) == name):
                return named
        if (fittest := self._names.fittest(synonym.name or synonym.term, synonym.icd10)) is not None:
            return fittest
        if synonym.source:
            missing = synonym.icd10 or synonym.name
            raise ByomeiError(f"{synonym.source}: the catalogue has no {missing}, given for {synonym.term}")
        return named
