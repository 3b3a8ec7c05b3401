"""Everything that needs Spark: the session, readers, UDFs, Delta writes and job bodies."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from byomei.spark.udf import with_codes

__all__ = ["with_codes"]


def __getattr__(name: str) -> Any:
    # Imported on demand: a worker that only reads files or mines terms has no use for torch.
    if name == "with_codes":
        from byomei.spark.udf import with_codes

        return with_codes
    raise AttributeError(f"module 'byomei.spark' has no attribute {name!r}")
