"""Character n-grams of many short texts at once, as arrays."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.int64]

_MULTIPLIER = 0x2545F4914F6CDD1D


def code_points(text: str) -> Integers:
    return np.frombuffer(text.encode("utf-32-le"), dtype=np.uint32).astype(np.int64)


def padded_code_points(texts: Sequence[str], width: int) -> Integers:
    """A row per text, cut or filled with zeros to `width`."""
    return np.array(texts, dtype=f"<U{width}").view(np.uint32).reshape(len(texts), width).astype(np.int64)


def mix(hashes: Integers, points: Integers | int) -> Integers:
    """Extend each hash by one code point. Stored models depend on this function."""
    return (hashes ^ points) * _MULTIPLIER


def bucket(hashes: Integers, buckets: int) -> Integers:
    return ((hashes >> 32) & 0x7FFFFFFF) % buckets


def hashed_ngrams(texts: Sequence[str], longest: int, buckets: int, edges: bool) -> tuple[Integers, Integers]:
    """The text's number and the bucket of each n-gram up to `longest`, in the texts' order.

    With `edges`, the start and the end of a text count as characters.
    """
    first, last = ("\1", "\2") if edges else ("", "")
    points = code_points("".join(f"{first}{text}{last}\0" for text in texts) + "\0" * longest)
    size = len(points) - longest
    hashes, whole = np.zeros(size, np.int64), np.ones(size, bool)
    all_hashes, all_whole = [], []
    for shift in range(longest):
        hashes = mix(hashes, points[shift : shift + size])
        whole = whole & (points[shift : shift + size] != 0)
        all_hashes.append(hashes)
        all_whole.append(whole)
    kept = np.stack(all_whole, axis=1)
    owners = np.cumsum(points[:size] == 0)[kept.nonzero()[0]]
    return owners, bucket(np.stack(all_hashes, axis=1)[kept], buckets)


def field_buckets(strings: Sequence[str], features: Sequence[tuple[int, Sequence[int]]], buckets: int) -> Integers:
    """[strings, features]. A feature is a number and some places in a string; those with one number share buckets."""
    points = padded_code_points(strings, 1 + max(place for _, places in features for place in places))
    columns = []
    for number, places in features:
        hashes = mix(np.zeros(len(points), np.int64), number + 1)
        for place in places:
            hashes = mix(hashes, points[:, place])
        columns.append(bucket(hashes, buckets))
    return np.stack(columns, 1)
