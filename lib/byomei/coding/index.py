"""All that is derived from a catalogue, synonyms, rules and a model. Built once, then read from the cache folder."""

import contextlib
import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import orjson
import safetensors.torch
import torch
from scipy.sparse import csr_matrix

from byomei.catalogue.entries import Catalogue, Entry
from byomei.catalogue.masters import catalogue_files, read_catalogue
from byomei.catalogue.starter import read_starter
from byomei.catalogue.synonyms import SHIPPED_ABBREVIATIONS, SHIPPED_SYNONYMS, Synonym, read_synonyms
from byomei.coding.lexicon import Lexicon, Resolver, Sense, build_lexicon
from byomei.coding.model import Model
from byomei.coding.ranker import Names
from byomei.coding.rules import SHIPPED_RULES, Rule, read_rule_rows
from byomei.coding.search import Search
from byomei.coding.words import DATA
from byomei.errors import ByomeiError
from byomei.files.cache import cache_folder

_MOST_CACHED = 6


@dataclass(frozen=True)
class Sources:
    catalogue: Path | None = None
    synonyms: Sequence[Path] = ()
    rules: Path | None = None


@dataclass
class Index:
    catalogue: Catalogue
    lexicon: Lexicon
    rules: list[Rule]
    search: Search
    names: Names
    # A hash of the entries, terms and rules, however their files were saved.
    digest: str


def load_index(sources: Sources, model: Model) -> Index:
    path = cache_folder() / "indexes" / f"{_cache_key(sources, model)}.safetensors"
    with contextlib.suppress(OSError, safetensors.SafetensorError):
        return _read(path)
    index = build_index(sources, model)
    # The cache only saves time, so a folder that cannot be written is no fault.
    with contextlib.suppress(OSError, safetensors.SafetensorError):
        _write(path, index)
    return index


def read_sources(sources: Sources, local_terms: dict[str, str]) -> tuple[Catalogue, Lexicon]:
    catalogue = read_catalogue(sources.catalogue) if sources.catalogue else read_starter()
    codes = {entry.icd10 for entry in catalogue.entries}
    synonyms = [synonym for path in [SHIPPED_SYNONYMS, *sources.synonyms] for synonym in read_synonyms(path)]
    synonyms += [Synonym(term, "", code, source="the model") for term, code in local_terms.items() if code in codes]
    return catalogue, build_lexicon(catalogue, read_synonyms(SHIPPED_ABBREVIATIONS), synonyms)


def build_index(sources: Sources, model: Model) -> Index:
    catalogue, lexicon = read_sources(sources, model.local_terms)
    resolver = Resolver(catalogue, lexicon.terms)
    rules = []
    for path in filter(None, (sources.rules, SHIPPED_RULES)):
        for row in read_rule_rows(path):
            source = None if path == SHIPPED_RULES else str(path)
            entry = resolver.entry_of(Synonym(row["general"], row["name"], row["specific"], source=source))
            if entry is not None:
                rules.append(Rule.of(row, entry))
    keys = list(lexicon.terms)[: lexicon.searchable]
    entries = [lexicon.terms[key] for key in keys]
    names = Names.build(model.terms, keys, entries, [catalogue.entries[entry].icd10 for entry in entries])
    digest = hashlib.sha256(repr((catalogue.entries, lexicon.terms, lexicon.senses, rules)).encode()).hexdigest()
    return Index(Catalogue(catalogue.edition, catalogue.entries), lexicon, rules, Search.build(keys), names, digest)


def program_digest() -> str:
    """A hash of the code and the word lists that decide a result."""
    package = DATA.parent
    code = [file for folder in ("text", "catalogue", "coding") for file in (package / folder).glob("*.py")]
    return digest_of_files([*code, *DATA.glob("*.t*")])


def digest_of_files(paths: Iterable[Path]) -> str:
    digest = hashlib.sha256()
    for path in sorted(paths):
        if not path.exists():
            raise ByomeiError(f"cannot read {path}: there is no such file")
        # A Delta table's log says all about its content.
        for file in sorted(path.glob("_delta_log/*.json")) if path.is_dir() else [path]:
            try:
                digest.update(file.name.encode() + file.read_bytes())
            except OSError as error:
                raise ByomeiError(f"cannot read {file}: {error.strerror}") from None
    return digest.hexdigest()


def _cache_key(sources: Sources, model: Model) -> str:
    catalogue = catalogue_files(sources.catalogue) if sources.catalogue else []
    groups = [catalogue, [sources.rules] if sources.rules else [], *([path] for path in sources.synonyms)]
    parts = [program_digest(), model.model_id, *map(digest_of_files, groups)]
    return hashlib.sha256("".join(parts).encode()).hexdigest()[:24]


def _write(path: Path, index: Index) -> None:
    lexicon, postings = index.lexicon, index.search.postings
    plain = {
        "edition": index.catalogue.edition,
        "entries": list(zip(*index.catalogue.entries, strict=True)),
        "terms": [list(lexicon.terms), list(lexicon.terms.values())],
        "searchable": lexicon.searchable,
        "senses": {key: [tuple(sense) for sense in senses] for key, senses in lexicon.senses.items()},
        "lists": [lexicon.kana_terms, lexicon.anchors, lexicon.latin_anchors, sorted(lexicon.words)],
        "qualifiers": lexicon.qualifiers,
        "rules": index.rules,
        "digest": index.digest,
    }
    arrays = {"idf": index.search.idf, "data": postings.data, "indices": postings.indices, "indptr": postings.indptr}
    arrays["plain"] = np.frombuffer(orjson.dumps(plain), np.uint8).copy()
    path.parent.mkdir(parents=True, exist_ok=True)
    for old in sorted(path.parent.glob("*.safetensors"), key=lambda file: -file.stat().st_mtime)[_MOST_CACHED - 1 :]:
        old.unlink()
    # safetensors writes to a temporary file and renames it, so another process never reads half an index.
    safetensors.torch.save_file(vars(index.names) | {k: torch.from_numpy(v) for k, v in arrays.items()}, path)


def _read(path: Path) -> Index:
    tensors = safetensors.torch.load_file(path)
    plain = orjson.loads(tensors.pop("plain").numpy().data)
    idf, *postings = (tensors.pop(name).numpy() for name in ("idf", "data", "indices", "indptr"))
    kana_terms, anchors, latin_anchors, words = plain["lists"]
    senses = {key: [Sense(*sense) for sense in found] for key, found in plain["senses"].items()}
    terms = dict(zip(*plain["terms"], strict=True))
    return Index(
        Catalogue(plain["edition"], list(map(Entry._make, zip(*plain["entries"], strict=True)))),
        Lexicon(
            terms, plain["searchable"], senses, kana_terms, anchors, latin_anchors, set(words), plain["qualifiers"]
        ),
        [Rule(**rule) for rule in plain["rules"]],
        Search(idf, csr_matrix(tuple(postings), shape=(len(idf), plain["searchable"]))),
        Names(**tensors),
        plain["digest"],
    )
