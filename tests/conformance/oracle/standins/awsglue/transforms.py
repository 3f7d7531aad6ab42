"""Each transform is its DynamicFrame method under the argument names that AWS documents."""

from collections.abc import Callable
from typing import Any


class _Transform:
    def __init__(self, function: Callable[..., Any]) -> None:
        self.apply = function


ApplyMapping = _Transform(lambda frame, mappings, *_, **__: frame.apply_mapping(mappings))
DropFields = _Transform(lambda frame, paths, *_, **__: frame.drop_fields(paths))
DropNullFields = _Transform(lambda frame, *_, **__: frame.drop_null_fields())
Filter = _Transform(lambda frame, f, *_, **__: frame.filter(f))
Join = _Transform(lambda frame1, frame2, keys1, keys2, *_, **__: frame1.join(keys1, keys2, frame2))
Map = _Transform(lambda frame, f, *_, **__: frame.map(f))
RenameField = _Transform(lambda frame, old_name, new_name, *_, **__: frame.rename_field(old_name, new_name))
ResolveChoice = _Transform(lambda frame, specs=None, *_, **__: frame.resolveChoice(specs))
SelectFields = _Transform(lambda frame, paths, *_, **__: frame.select_fields(paths))
SelectFromCollection = _Transform(lambda dfc, key, *_, **__: dfc.select(key))
SplitFields = _Transform(
    lambda frame, paths, name1="frame1", name2="frame2", *_, **__: frame.split_fields(paths, name1, name2)
)
Union = _Transform(lambda frame1, frame2, *_, **__: frame1.union(frame2))
UnnestFrame = _Transform(lambda frame, *_, **__: frame.unnest())

__all__ = [name for name, value in list(globals().items()) if isinstance(value, _Transform)]
