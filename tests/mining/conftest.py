import pytest

from byomei.mining.corpus import Corpus
from byomei.mining.inputs import Snippet
from byomei.mining.language import load_language
from byomei.mining.methods import load_method
from byomei.mining.settings import Settings
from byomei.mining.sightings import TermList


@pytest.fixture(scope="session")
def corpus_of():
    """Each text is a page of its own, unless it is a whole Snippet."""

    def build(texts, terms=None, language="zh"):
        snippets = [
            text if isinstance(text, Snippet) else Snippet(f"https://example.org/{number}", "", text)
            for number, text in enumerate(texts)
        ]
        return Corpus(snippets, load_language(language), terms and TermList(terms), Settings().sample)

    return build


@pytest.fixture(scope="session")
def translate(corpus_of):
    """Each answered term, as the text writes it, with its translation."""

    def run(texts, terms=None, language="zh", method="aligned", selector=None, **settings):
        chosen = corpus_of(texts, terms, language).translate(
            load_method(method, language, Settings(**settings), selector)
        )
        return {candidate.english: candidate.candidate for candidate in chosen.values()}

    return run
