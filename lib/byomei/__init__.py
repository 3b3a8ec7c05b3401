"""ICD-10 coding of Japanese clinical records."""

from typing import TYPE_CHECKING, Any

from byomei.errors import ByomeiError

if TYPE_CHECKING:
    from byomei.coding.coder import Coder

__all__ = ["ByomeiError", "Coder"]


def __getattr__(name: str) -> Any:
    # Imported on demand: torch takes seconds to load, and most commands do not need it.
    if name == "Coder":
        from byomei.coding.coder import Coder

        return Coder
    raise AttributeError(f"module 'byomei' has no attribute {name!r}")
