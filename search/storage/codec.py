"""Typed records to and from what JSON holds. Arrays are set aside, and named by a key."""

from typing import Any

import msgspec
import numpy as np

from search.genomes.batch import Genomes
from search.genomes.genes import GENE, Shape


class Codec:
    def __init__(self, arrays: dict[str, np.ndarray]) -> None:
        self.arrays = arrays

    def encode(self, value: object) -> Any:
        return msgspec.to_builtins(value, enc_hook=self._encode_other)

    def decode[Record](self, plain: Any, kind: type[Record]) -> Record:
        return msgspec.convert(plain, kind, dec_hook=self._decode_other)

    def _encode_other(self, value: object) -> object:
        if isinstance(value, np.generic):
            return value.item()
        if isinstance(value, np.ndarray):
            key = str(len(self.arrays))
            self.arrays[key] = value
            return key
        if isinstance(value, np.random.Generator):
            return value.bit_generator.state
        if isinstance(value, Genomes):
            return vars(value)
        raise TypeError(f"a checkpoint cannot store a {type(value).__name__}")

    def _decode_other(self, kind: type, plain: Any) -> object:
        if kind is np.ndarray:
            array = self.arrays[plain]
            return array.view(GENE) if array.dtype == GENE else array
        if kind is np.random.Generator:
            rng = np.random.default_rng()
            rng.bit_generator.state = plain
            return rng
        if kind is Genomes:
            return self._decode_genomes(plain)
        raise NotImplementedError

    def _decode_genomes(self, plain: dict[str, Any]) -> Genomes:
        genes, spans = (self.decode(plain[name], np.ndarray) for name in ("genes", "spans"))
        # Compiled code checks no index.
        if genes.dtype != GENE or not ((spans >= 0) & (spans <= len(genes))).all():
            raise ValueError("its genomes do not fit their genes")
        born = self.decode(plain["born"], np.ndarray) if "born" in plain else None
        return Genomes(genes, spans, self.decode(plain["shape"], Shape), born)
