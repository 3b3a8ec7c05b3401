"""The default method's candidates, and what its selector knows of each."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple
from zlib import crc32

from byomei.mining.alignment import ANY_WORD, Links, english_words, unit_strengths
from byomei.mining.language import LATIN, Language
from byomei.mining.sightings import Sighting, overlap
from byomei.mining.sounds import consonants, sounds_like
from byomei.mining.windows import Window, windows

CUE_BUCKETS = 1 << 17
MAX_CONTEXTS = 16
_SHAPES = (("A", "[A-Z]+"), ("a", f"[{LATIN}']+"), ("0", r"\d+"), ("k", "[ァ-ヺー]+"), ("h", "[ぁ-ゖ]"), ("c", r"\w"))
_SHAPE = re.compile(rf"([A-Z]+(?![a-z]))|{'|'.join(f'({pattern})' for _, pattern in _SHAPES[1:])}")
_LATIN_END = re.compile(f"[{LATIN}\\d][ -]?$")
_LATIN_START = re.compile(f"[ -]?[{LATIN}\\d]")
_PART = re.compile(f"[{LATIN}]+|\\d+|[-/]")
_PREPOSITION = re.compile(r"\b(?:of|with|without|and|or|by|to|in)\b")
# A window that begins after one of these is likely to be a name from end to end.
_LIST_MARK = re.compile(r"(?:[•、,;:]|[A-E\d][.)]) ?$")
_NUMERAL = re.compile(r"\d|\b[IVX]+\b|\btype\b")

# The "edge" is the candidate's unit that is furthest from the term, and "outside" is what comes next.
FEATURES = (
    "in_front",
    "glossed",
    "opened",
    "closed",
    "inside_bracket",
    "english_before",
    "english_after",
    "gap",
    "english_words",
    "english_letters",
    "english_numeral",
    "english_preposition",
    "latin_near_edge",
    "near_edge_in_term",
    "gap_in_term",
    "near_edge_link",
    "length",
    "length_ratio",
    "length_ratio_squared",
    "one_character",
    "whole_window",
    "units_outside",
    "short_rest",
    "list_item",
    "text_ends",
    "space_outside",
    "spaces_inside",
    "word_boundary",
    "function_words_inside",
    "verbs_inside",
    "function_word_at_edge",
    "function_word_outside",
    "verb_outside",
    "ends_in_end_word",
    "latin_at_edge",
    "edge_in_term",
    "outside_in_term",
    "foreign_latin_inside",
    "edge_sound",
    "best_sound_outside",
    "edge_link",
    "next_link",
    "outside_link",
    "best_link_outside",
    "mean_link",
    "unlinked_at_edge",
    "words_linked",
    "words_left_outside",
    "edge_gain",
    "window_link",
    "least_word_known",
    "edge_claimed",
    "outside_claimed",
    "claimed_inside",
    "function_word_at_start",
    "other_contexts",
    "contexts_shared",
    "contexts_shared_longer",
    "contexts_whole",
    "repeated_nearby",
)


class Span(NamedTuple):
    """A candidate at one place."""

    key: str
    written: str
    front: bool
    distance: int
    features: tuple[float, ...]
    cues: list[int]  # hashed words and shapes


class Context(NamedTuple):
    """Passages that read alike around the term, and the candidates there."""

    sightings: list[Sighting]
    spans: list[Span]


def describe(passages: Sequence[Sighting], language: Language, links: Links) -> list[Context]:
    """The candidates of one term."""
    contexts = [(group, windows(group[0], language)) for group in _alike(passages)]
    contexts = [(group, found) for group, found in contexts if found]
    shared: Counter[str] = Counter()
    whole: Counter[str] = Counter()
    for _, found in contexts:
        keys = [_keys(window, language) for window in found]
        shared.update({key for listed in keys for key in listed})
        whole.update({listed[-1] for listed in keys})
    agreement = _Agreement(len(contexts) - 1, shared, whole)
    described = (
        Context(group, [span for window in found for span in _spans(group[0], window, language, links, agreement)])
        for group, found in contexts
    )
    return [context for context in described if context.spans]


def _alike(passages: Sequence[Sighting]) -> list[list[Sighting]]:
    """Groups of passages that need judging only once. The first of each shows the most."""
    by_text: dict[tuple[str, str], list[Sighting]] = {}
    for passage in passages:
        by_text.setdefault((passage.before[-24:], passage.after[: 1 if passage.glossed else 24]), []).append(passage)
    groups: list[list[Sighting]] = []
    for group in sorted(list(by_text.values())[:MAX_CONTEXTS], key=lambda group: -len(group[0].before)):
        # Another page's copy of a passage may be cut in the middle of the translation.
        if len(group[0].after) > 8 and (whole := [other for other in groups if overlap(group[0], other[0])]):
            whole[0] += group
        else:
            groups.append(group)
    return groups


class _Agreement(NamedTuple):
    """In how many of a term's contexts a candidate stands, and in how many it fills its window."""

    others: int
    shared: Counter[str]
    whole: Counter[str]


def _keys(window: Window, language: Language) -> list[str]:
    text = language.fold(window.text)
    return [text[slice(*window.span(last))].replace(" ", "") for last in range(len(window.units))]


def _shape(text: str) -> str:
    return _SHAPE.sub(lambda match: _SHAPES[(match.lastindex or 1) - 1][0], text)


def _hashed(*cues: str) -> list[int]:
    return [crc32(cue.encode()) % CUE_BUCKETS for cue in cues]


def _words_by_unit(window: Window, folded: str, language: Language) -> list[tuple[str, str, bool]]:
    """For each unit: the word that it lies in, that word's tag, and whether the word ends at the unit's far side."""
    begin, end = window.span(len(window.units) - 1)
    at_offset: list[tuple[str, str, int]] = []
    for word, tag in language.tagged_words(folded[begin:end]):
        far_side = begin + len(at_offset) + (0 if window.front else len(word))
        at_offset += [(word, tag, far_side)] * len(word)
    words = []
    for first, last in window.units:
        word, tag, far_side = at_offset[(first if window.front else last - 1) - begin]
        words.append((word, tag, far_side == (first if window.front else last)))
    return words


def _link_features(strengths: list[list[float]], count: int) -> list[tuple[float, ...]]:
    """From `edge_link` to `least_word_known`, for each reach of a window. `strengths` is English words by units."""
    strengths = strengths or [[0.0] * count]
    by_unit = [max(column) for column in zip(*strengths, strict=True)]
    reached = [list(accumulate(row, max)) for row in strengths]
    linked = [sum(column) / len(reached) for column in zip(*reached, strict=True)]
    outside = [*list(accumulate(reversed(by_unit), max))[-2::-1], 0.0]
    least_known = min(row[-1] for row in reached)
    rows: list[tuple[float, ...]] = []
    total, unlinked = 0.0, 0
    for last, strength in enumerate(by_unit):
        total += strength
        unlinked = unlinked + 1 if strength < 0.1 else 0
        rows.append(
            (
                strength,
                by_unit[max(last - 1, 0)],
                by_unit[last + 1] if last + 1 < count else 0.0,
                outside[last],
                total / (last + 1),
                math.log1p(unlinked),
                linked[last],
                (linked[-1] - linked[last]) * len(reached),
                (linked[last] - (linked[last - 2] if last > 1 else 0.0)) * len(reached),
                linked[-1],
                least_known,
            )
        )
    return rows


def _is_from_term(unit: str, term: str, parts: set[str]) -> bool:
    """Whether a Latin unit repeats part of the English, whole or shortened: mtDNA, or HL for Hodgkin lymphoma."""
    if unit in parts or (len(unit) > 3 and (unit[:4] in term or unit[-3:] in parts)):
        return True
    return len(unit) > 1 and unit in "".join(word[0] for word in english_words(term))


def _spans(
    sighting: Sighting, window: Window, language: Language, links: Links, agreement: _Agreement
) -> Iterator[Span]:
    front, count = window.front, len(window.units)
    folded, keys = language.fold(window.text), _keys(window, language)
    units = [folded[begin:end] for begin, end in window.units]
    words = [*_words_by_unit(window, folded, language), ("", "", True)]
    english, lowered = english_words(sighting.english), sighting.english.lower()
    native = [language.native.match(unit) is not None for unit in units]
    parts = set(_PART.findall(lowered))
    copied = [not own and _is_from_term(unit, lowered, parts) for unit, own in zip(units, native, strict=True)]
    copied.append(False)

    spoken = [consonants(word) for word in english]
    said = [consonants(unit) for unit in units]
    onward = ("".join(said[last::-1] if front else said[last:]) for last in range(count))
    sounds = [max((sounds_like(word, text) for word in spoken), default=0.0) for text in onward]
    # The links were counted outward from the bracket, so pairs of units are looked up in that order.
    strengths = [unit_strengths(word, units if front else units[::-1], links) for word in english]
    strengths = [
        [
            1.0 if unit.startswith(word) else value
            for unit, value in zip(units, row if front else row[::-1], strict=True)
        ]
        for word, row in zip(english, strengths, strict=True)
    ]
    linkage = _link_features(strengths, count)
    # 孤発性 is known to mean sporadic, so it is no part of a term that does not say so.
    known = unit_strengths(ANY_WORD, units if front else units[::-1], links)[:: 1 if front else -1]
    claimed = [max(strength - row[0], 0.0) for strength, row in zip(known, linkage, strict=True)]
    claimed_inside = list(accumulate(claimed))

    letters = len(sighting.english)
    expected = math.log(1 + letters / 5 + len(english) / 2)
    layout = (
        front,
        sighting.glossed,
        sighting.before.rstrip().endswith(("(", "[")),
        sighting.after.lstrip().startswith(tuple(")],;:")),
        front and window.gap.lstrip().startswith("(") and ")" not in window.gap,
        _LATIN_END.search(sighting.before[-2:]) is not None,
        _LATIN_START.match(sighting.after) is not None,
        math.log1p(len(window.gap.strip())),
        math.log1p(len(english)),
        math.log1p(letters) - 3,
        _NUMERAL.search(sighting.english) is not None,
        _PREPOSITION.search(lowered) is not None,
        not native[0],
        copied[0],
        not parts.isdisjoint(_PART.findall(window.gap.lower())),
        linkage[0][0],
    )
    side = "<" if front else ">"
    gap = _shape(window.gap)
    beyond = _shape(sighting.after[:8])[:2] if front else _shape(sighting.before[-8:])[-2:]
    first_word, last_word = (english[0], english[-1]) if english else ("", "")
    inside = _hashed(f"gap{side}{gap}", f"gaps{side}{gap.replace(' ', '')}|{beyond}", f"near{side}{words[0][0]}")
    nearby = language.key(f"{sighting.before}|{sighting.after}")
    listed = front and _LIST_MARK.search(window.text[: window.units[-1][0]][-3:]) is not None
    functional = verbs = foreign = length = 0

    for last, unit in enumerate(units):
        word, tag, boundary = words[last]
        next_word, next_tag, _ = words[last + 1]
        length += 1 if len(unit) == 1 else min(len(unit), 6) // 2
        foreign += not native[last] and not copied[last] and unit.isalnum()
        if boundary:
            functional += tag.startswith(language.function_tags)
            verbs += tag.startswith(language.verb_tags)
            inside = inside + _hashed(f"in{word}", f"tag{tag}")
        if not any(native[: last + 1]) or not unit[0].isalnum():
            continue
        begin, end = window.span(last)
        written, key = window.text[begin:end], keys[last]
        outside = folded[max(0, begin - 3) : begin][::-1] if front else folded[end : end + 3]
        outer_shape = (
            _shape(window.text[max(0, begin - 6) : begin])[-2:] if front else _shape(window.text[end:][:6])[:2]
        )
        edge_shape = _shape(window.text[slice(*window.units[last])])
        head, tail = (key[:2], key[-1]) if native[last] else (edge_shape, key[-1])
        ratio = math.log(length + 1) - expected
        whole = last == count - 1
        others = agreement.others or 1
        features = (
            *layout,
            math.log(length),
            ratio,
            ratio * ratio,
            len(key) == 1,
            whole,
            math.log(count - last),
            0 < count - 1 - last <= 3,
            listed,
            not outside,
            outside[:1] == " ",
            min(written.count(" "), 3),
            boundary,
            min(functional, 3),
            min(verbs, 3),
            tag.startswith(language.function_tags),
            next_tag.startswith(language.function_tags),
            next_tag.startswith(language.verb_tags),
            key.endswith(language.end_words),
            not native[last],
            copied[last],
            any(copied[last + 1 : last + 3]),
            min(foreign, 3),
            sounds[last],
            max(sounds[last + 1 : last + 5], default=0.0),
            *linkage[last],
            claimed[last],
            0.0 if whole else claimed[last + 1],
            math.log1p(claimed_inside[last]),
            (tag if front else words[0][1]).startswith(language.function_tags),
            math.log1p(agreement.others),
            (agreement.shared[key] - 1) / others,
            0.0 if whole else (agreement.shared[keys[last + 1]] - 1) / others,
            (agreement.whole[key] - whole) / others,
            nearby.count(key) > 1 and (whole or nearby.count(key) > nearby.count(keys[last + 1])),
        )
        cues = _hashed(
            f"edge{side}{unit}",
            f"head{head}",
            f"astride{side}{outside[:1]}{unit}",
            f"word{side}{word}{boundary}",
            f"out{side}{outside[:1]}",
            f"out2{side}{outside[:2]}",
            f"next{side}{next_word}{boundary}",
            f"tags{side}{next_tag}|{tag}{boundary}",
            f"shapes{side}{outer_shape}|{edge_shape}",
            f"first{first_word[:5]}|{key[0]}",
            f"last{last_word[-4:]}|{tail}",
        )
        yield Span(key, language.tidy(written), front, len(window.gap), features, cues + inside)
