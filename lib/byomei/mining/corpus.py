"""Snippets mined in one process: for training, for evaluation, and as the reference for the Spark job."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from byomei.mining.aligned import Aligned
from byomei.mining.alignment import Links, learn_links, term_pieces
from byomei.mining.boundaries import page_strings
from byomei.mining.candidates import Candidate, Method, select
from byomei.mining.inputs import Snippet
from byomei.mining.language import Language
from byomei.mining.measures import PageCounts
from byomei.mining.sightings import Sighting, TermList, distinct_passages, page_of, sight


class Corpus:
    def __init__(self, snippets: Iterable[Snippet], language: Language, terms: TermList | None, sample: int) -> None:
        """Keeps `sample` places of each glossed or listed term."""
        self.language = language
        self._texts = [(snippet.url, text) for snippet in snippets for text in snippet.texts()]
        self._sightings: dict[str, list[Sighting]] = defaultdict(list)
        for url, text in self._texts:
            for sighting in sight(url, text, language, terms):
                self._sightings[sighting.key].append(sighting)
        self.passages = {
            key: distinct_passages(sorted(found, key=lambda one: one.order)[:sample])
            for key, found in sorted(self._sightings.items())
        }
        self.wanted = [key for key in self.passages if terms is None or key in terms.spellings]

    def withhold(self, keys: set[str]) -> None:
        """Forgets these terms, so that nothing is learned from them."""
        self.passages = {key: passages for key, passages in self.passages.items() if key not in keys}
        self.wanted = [key for key in self.wanted if key not in keys]

    def learn_links(self) -> Links:
        return learn_links(term_pieces(passages, self.language) for passages in self.passages.values())

    def propose(self, method: Method) -> dict[str, list[Candidate]]:
        """Each wanted term's candidates, with all that `method.choose` needs."""
        if isinstance(method, Aligned):
            method = method.with_links(self.learn_links())
        proposed = {key: method.propose(self.passages[key]) for key in self.wanted}
        if method.counts_pages:
            self._count_pages([candidate for candidates in proposed.values() for candidate in candidates])
        return proposed

    def translate(self, method: Method) -> dict[str, Candidate]:
        chosen = (one for candidates in self.propose(method).values() for one in select(method, candidates))
        return {candidate.term_key: candidate for candidate in chosen if candidate.selected}

    def _count_pages(self, candidates: Sequence[Candidate]) -> None:
        pages: Mapping[str, set[str]] = {candidate.candidate_key: set() for candidate in candidates}
        for url, text in self._texts:
            for key in page_strings(text, self.language) & pages.keys():
                pages[key].add(page_of(url))
        highest: Counter[str] = Counter()
        for candidate in candidates:
            highest[candidate.candidate_key] = max(highest[candidate.candidate_key], candidate.frequency)
        corpus = len({page_of(url) for url, _ in self._texts})
        for candidate in candidates:
            term, own = {one.page for one in self._sightings[candidate.term_key]}, pages[candidate.candidate_key]
            candidate.measure_association(PageCounts(len(term), len(own), len(term & own), corpus))
            candidate.highest_frequency = highest[candidate.candidate_key]
