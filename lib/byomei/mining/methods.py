"""The methods by name."""

from pathlib import Path

from byomei.errors import ByomeiError
from byomei.mining.aligned import Aligned
from byomei.mining.candidates import Method
from byomei.mining.language import DATA
from byomei.mining.lcs import Lcs
from byomei.mining.length_cooccurrence import LengthCooccurrence
from byomei.mining.selector import Selector
from byomei.mining.settings import METHODS, Settings
from byomei.mining.tree import Tree, load_tree


def shipped_selector(method: str, language: str) -> Path:
    return DATA / (f"{language}-tree.json" if method == Tree.name else f"{language}-selector.safetensors")


def load_method(name: str, language: str, settings: Settings, selector: str | Path | None = None) -> Method:
    if name not in METHODS:
        raise ByomeiError(f"unknown method {name!r}: choose from {', '.join(METHODS)}")
    path = Path(selector or shipped_selector(name, language))
    if selector and not path.is_file():
        raise ByomeiError(f"cannot read {path}: No such file")
    if name == Aligned.name:
        return Aligned(language, Selector.load(path, language), settings.threshold)
    if name == Tree.name:
        return Tree(language, settings, load_tree(path, language))
    if selector:
        raise ByomeiError(f"--selector does not apply to {name}, which learns nothing")
    return Lcs(language, settings) if name == Lcs.name else LengthCooccurrence(language, settings)
