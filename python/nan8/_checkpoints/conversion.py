"""Converts a checkpoint, holding one output shard and a band of one weight at a time."""

import math
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nan8._arguments import PACKED_FP4
from nan8._checkpoints.errors import CheckpointError
from nan8._checkpoints.formats import Format
from nan8._checkpoints.layouts import Weight, read_weights
from nan8._checkpoints.nonfinite import Findings, scan
from nan8._checkpoints.plan import WIDE_FLOATS, make_plan
from nan8._checkpoints.source import Source
from nan8._checkpoints.target import Shards, staging
from nan8._elementwise import cast
from nan8._quantization import dequantize

Tensors = dict[str, NDArray[Any]]

# A layer's error is measured on about this many rows, spread evenly. That spares most of the work.
_ROWS_TO_MEASURE = 64

_DTYPE_KEYS = ("dtype", "torch_dtype")


def _stored_dtype(weights: list[Weight]) -> str:
    """That of the largest tensor that isn't quantized."""
    wide = [weight.stored for weight in weights if weight.stored.dtype.name in WIDE_FLOATS]
    return max(wide, key=lambda tensor: tensor.size).dtype.name if wide else "bfloat16"


def _with_dtype(config: dict[str, Any], dtype: str) -> dict[str, Any]:
    """Changes the type wherever it is named: a model's parts have configurations of their own."""
    parts = {key: value for key, value in config.items() if key.endswith("_config")}
    changed = {
        key: _with_dtype(value, dtype) for key, value in parts.items() if isinstance(value, dict)
    }
    return config | changed | {key: dtype for key in _DTYPE_KEYS if key in config}


def _squares(
    values: NDArray[Any], codes: NDArray[Any], scales: NDArray[Any], format: Format, rows: range
) -> tuple[float, float]:
    """The sums of squares of the error in these rows, and of their values."""
    picked = np.array(rows, np.int64)
    exact = cast(values[picked], "float32")
    error = dequantize(
        codes[picked],
        scales[picked // format.block[0]],
        "float32",
        (1, format.block[1]),
        format=PACKED_FP4 if format.codes == PACKED_FP4 else None,
    )
    error -= exact
    # Not numpy.dot, whose threads would go on spinning while nan8's need the cores.
    return float(np.einsum("ij,ij", error, error)), float(np.einsum("ij,ij", exact, exact))


class Conversion:
    """Making one checks all that can be checked without reading a weight."""

    def __init__(self, source: Source, to: str, skip: list[str]) -> None:
        self.source, self._config = source, source.config()
        self.weights = read_weights(source.tensors, self._config)
        self._files, self.left_behind = source.other_files()
        stored = _stored_dtype(self.weights)
        declared = [self._config.get(key) for key in _DTYPE_KEYS]
        self._dtype: str = next((name for name in declared if name in WIDE_FLOATS), stored)
        self._narrows = False
        # transformers expands MX weights to bfloat16, so the other layers have to be that too. What
        # a bfloat16 model holds in float32, such as a router's bias, needs the precision.
        if to in ("bfloat16", "mxfp8", "mxfp4"):
            self._dtype, self._narrows = "bfloat16", stored != "bfloat16"
        self.plan = make_plan(self.weights, self._config, self._dtype, to, skip)
        self.errors: dict[str, float] = {}  # of each quantized layer, relative to its norm

    @property
    def nbytes(self) -> int:
        return sum(map(self._nbytes_of, self.weights))

    def run(self, target: Path, shard_bytes: int, advance: Callable[[int], object]) -> None:
        """`advance` is told the number of elements in each weight that is done."""
        groups = self._group(shard_bytes)
        with staging(target, self.nbytes) as folder:
            shards = Shards(folder, self._new_config(), len(groups))
            for group in groups:
                tensors: Tensors = {}
                for weight in group:
                    tensors |= self._convert(weight)
                    advance(weight.size)
                shards.write(tensors)
            for file in self._files:
                (folder / file).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(self.source.folder / file, folder / file)

    def _new_config(self) -> dict[str, Any]:
        config = {key: value for key, value in self._config.items() if key != "quantization_config"}
        config = _with_dtype(config, self._dtype) | {"dtype": self._dtype}
        if self.plan.format is not None:
            config["quantization_config"] = self.plan.config()
        return config

    def _group(self, shard_bytes: int) -> list[list[Weight]]:
        groups: list[list[Weight]] = [[]]
        filled = 0
        for weight in self.weights:
            nbytes = self._nbytes_of(weight)
            if groups[-1] and filled + nbytes > shard_bytes:
                groups.append([])
                filled = 0
            groups[-1].append(weight)
            filled += nbytes
        return groups

    def _wide_dtype(self, weight: Weight) -> np.dtype[Any]:
        narrows = self._narrows and weight.stored.dtype.name in WIDE_FLOATS
        return np.dtype(self._dtype) if narrows or weight.scale else weight.stored.dtype

    def _nbytes_of(self, weight: Weight) -> int:
        if self.plan.format is None or weight.name not in self.plan.quantized:
            return weight.size * self._wide_dtype(weight).itemsize
        outputs = self.plan.format.outputs(weight.shape)
        return sum(math.prod(shape) * dtype.itemsize for shape, dtype in outputs)

    def _convert(self, weight: Weight) -> Tensors:
        findings = Findings(weight.name, weight.shape)
        if self.plan.format is not None and weight.name in self.plan.quantized:
            tensors = self._quantize(weight, self.plan.format, findings)
        elif weight.scale is not None:
            tensors = {weight.name: self._dequantize(weight, findings)}
        else:
            findings = scan(weight.stored)
            tensors = {weight.name: self._carry_over(weight)}
            if not findings.nans:  # a mask may well hold Inf
                return tensors
        if findings:
            raise CheckpointError(f"the weights aren't finite. {findings}")
        return tensors

    def _carry_over(self, weight: Weight) -> NDArray[Any]:
        """A copy, since a map would hold a file open, and a shard may have thousands."""
        result = np.empty(weight.shape, self._wide_dtype(weight))
        for first, piece in weight.stored.pieces():
            part = result.reshape(-1)[first : first + piece.size]
            if result.dtype == piece.dtype:
                part[:] = piece
            else:
                cast(piece, result.dtype, out=part)
        return result

    def _dequantize(self, weight: Weight, findings: Findings) -> NDArray[Any]:
        result = np.empty(weight.shape, self._wide_dtype(weight))
        rows = result.reshape(-1, weight.shape[-1])
        for first, band in weight.bands(result.dtype, into=rows):
            findings.scan(first * weight.shape[-1], band)
        return result

    def _quantize(self, weight: Weight, format: Format, findings: Findings) -> Tensors:
        codes, scales = (np.empty(shape, dtype) for shape, dtype in format.outputs(weight.shape))
        height, spacing = format.block[0], max(weight.shape[0] // _ROWS_TO_MEASURE, 1)
        squares = np.zeros(2)
        for first, band in weight.bands("float32", height):
            findings.scan(first * weight.shape[1], band)
            if findings:
                continue
            end = first + len(band)
            outputs = codes[first:end], scales[first // height : end // height]
            format.encode(band, *outputs)
            squares += _squares(band, *outputs, format, range(-first % spacing, len(band), spacing))
        self.errors[weight.name] = math.sqrt(squares[0] / squares[1]) if squares[1] else 0.0
        return dict(zip(format.tensor_names(weight.name), (codes, scales), strict=True))
