"""Result objects as Arrow arrays, built a column at a time so that Python does little per row."""

from collections.abc import Sequence
from itertools import accumulate, chain
from operator import attrgetter
from typing import Any

import pyarrow as pa


def to_arrow(values: Sequence[Any], kind: pa.DataType) -> pa.Array:
    """A struct's fields are read as attributes. Only plain values may be None."""
    if pa.types.is_struct(kind):
        children = [to_arrow(list(map(attrgetter(field.name), values)), field.type) for field in kind]
        return pa.StructArray.from_arrays(children, fields=list(kind))
    if pa.types.is_list(kind):
        offsets = pa.array(accumulate(map(len, values), initial=0), pa.int32())
        return pa.ListArray.from_arrays(offsets, to_arrow(list(chain.from_iterable(values)), kind.value_type), kind)
    return pa.array(values, kind)
