"""Read an `.RData` file with rdata, but its text and factors a whole column at a time.

Left to itself, rdata builds several objects for each string, and the authors' tables hold millions.
"""

from __future__ import annotations

import gzip
import io
import struct
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from rdata.conversion import DEFAULT_CLASS_MAP, SimpleConverter
from rdata.parser import DEFAULT_ALTREP_MAP, CharFlags, RObject, RObjectType
from rdata.parser._xdr import ParserXDR

_HEADER_BYTES = len(b"RDX3\nX\n")
_FLAGS_AND_LENGTH = struct.Struct(">ii")
_LATIN_1 = CharFlags.LATIN1.value << 12


def read_r_objects(path: Path) -> dict[str, Any]:
    """The objects, by name, in a file that is gzipped as R saves it by default."""
    body = memoryview(gzip.decompress(path.read_bytes()))[_HEADER_BYTES:]
    parser = _Parser(body, expand_altrep=True, altrep_constructor_dict=DEFAULT_ALTREP_MAP)
    return _Converter({**DEFAULT_CLASS_MAP, "factor": _factor}).convert(parser.parse_all())


class _Parser(ParserXDR):
    def _parse_vector_value(self, *references: Any) -> Any:
        """A vector is its length and its items. An item's first word ends in its type."""
        head = self.file.read(8)
        self.file.seek(-len(head), io.SEEK_CUR)
        if head[:4] == bytes(4) or head[7] != RObjectType.CHAR.value:
            return super()._parse_vector_value(*references)
        read, unpack = self.file.read, _FLAGS_AND_LENGTH.unpack
        texts = []
        for _ in range(self.parse_int()):
            flags, length = unpack(read(8))
            encoding = "latin-1" if flags & _LATIN_1 else "utf-8"
            texts.append(read(length).decode(encoding) if length >= 0 else None)
        return np.array(texts, dtype=object)


class _Converter(SimpleConverter):
    def _convert_next(self, data: Any) -> Any:
        is_text = isinstance(data, RObject) and data.info.type is RObjectType.STR
        if is_text and isinstance(data.value, np.ndarray):
            return data.value
        return super()._convert_next(data)


def _factor(codes: np.ndarray, attributes: Mapping[str, Any]) -> pd.Categorical:
    return pd.Categorical.from_codes(np.ma.filled(codes, 0) - 1, attributes["levels"])
