"""Reads a checkpoint's layout: which tensors are codes, and which scales belong to them."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nan8._arguments import PACKED_FP4
from nan8._checkpoints.errors import CheckpointError
from nan8._checkpoints.source import PIECE, Tensor
from nan8._elementwise import cast
from nan8._quantization import dequantize

WHOLE = (-1, -1)

_FORMATS = ("float", "naive", "mxfp8", "mxfp4-pack", "nvfp4-pack")
# These serve the source's activations and its loader, so they mean nothing in another format.
_BOOKKEEPING = (
    *("input_scale", "input_global_scale", "input_zero_point", "activation_scale"),
    *("k_scale", "v_scale", "weight_shape", "weight_zero_point"),
)


def scale_shape(shape: tuple[int, ...], block: tuple[int, int]) -> tuple[int, ...]:
    rows, columns = (1 if n < 0 else -(-m // n) for m, n in zip(shape[-2:], block, strict=True))
    return (*shape[:-2], rows, columns)


@dataclass(frozen=True)
class Weight:
    """A tensor of the model, however the source stores it."""

    name: str
    shape: tuple[int, ...]
    stored: Tensor
    scale: Tensor | None = None
    block: tuple[int, int] = WHOLE
    divisor: Tensor | None = None  # of all the scales, in NVFP4

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def bands(
        self, dtype: Any, multiple: int = 1, into: NDArray[Any] | None = None
    ) -> Iterator[tuple[int, NDArray[Any]]]:
        """Gives the values in bands of rows, each with the number of its first row.

        A band is a `multiple` of rows high, but for a matrix's last. Codes become `dtype`, in
        the rows of `into` if that is given.
        """
        (height, width), stored_width = self.shape[-2:], self.stored.shape[-1]
        unit = math.lcm(multiple, max(self.block[0], 1))
        step = max(PIECE // width // unit, 1) * unit
        all_scales = self._scales()
        for matrix in range(math.prod(self.shape[:-2])):
            for top in range(0, height, step):
                first, rows = matrix * height + top, min(step, height - top)
                band = self.stored.elements(first * stored_width, rows * stored_width)
                band = band.reshape(rows, stored_width)
                if all_scales is not None:
                    out = None if into is None else into[first : first + rows]
                    band = self._dequantize(band, all_scales[matrix], top, dtype, out)
                yield first, band

    def _scales(self) -> NDArray[Any] | None:
        if self.scale is None:
            return None
        return self.scale.read().reshape(-1, *scale_shape(self.shape[-2:], self.block))

    def _dequantize(
        self, codes: NDArray[Any], scales: NDArray[Any], top: int, dtype: Any, out: Any
    ) -> NDArray[Any]:
        if (height := self.block[0]) > 0:
            scales = scales[top // height : -(-(top + len(codes)) // height)]
        if self.divisor is not None:
            with np.errstate(all="ignore"):  # the caller looks for NaN and Inf
                scales = cast(scales, "float32") / cast(self.divisor.read().ravel(), "float32")
        packed = PACKED_FP4 if self.stored.shape != self.shape else None
        return dequantize(codes, scales, dtype, self.block, format=packed, out=out)


def _unknown(what: str) -> CheckpointError:
    return CheckpointError(f"the checkpoint's layout is unknown: {what}")


def _as_block(extents: Any) -> tuple[int, int]:
    rows, columns = extents.split("x") if isinstance(extents, str) else extents
    if min(int(rows), int(columns)) < 1:
        raise _unknown(f"it has blocks of {extents}")
    return int(rows), int(columns)


def _block_of_group(group: dict[str, Any], default_format: Any) -> tuple[int, int]:
    """One of compressed-tensors' config_groups."""
    weights, stored_as = group["weights"], group.get("format") or default_format
    if stored_as not in [f"{name}-quantized" for name in _FORMATS]:
        raise _unknown(f"its format is {stored_as!r}")
    if weights.get("type") != "float" or not weights.get("symmetric", True):
        raise _unknown("its weights aren't symmetric floats")
    if weights.get("actorder") == "group":
        raise _unknown("its columns are reordered")
    match weights["strategy"]:
        case "tensor":
            return WHOLE
        case "channel":
            return 1, -1
        case "group" | "tensor_group":
            return _as_block((1, weights["group_size"]))
        case "block":
            return _as_block(weights["block_structure"])
        case other:
            raise _unknown(f"its strategy is {other!r}")


def _declared_blocks(config: dict[str, Any]) -> list[tuple[int, int]]:
    """The blocks that the configuration allows. A layer's scales then show which it has."""
    if not (quantization := config.get("quantization_config")):
        return []
    try:
        if (method := quantization.get("quant_method")) == "fp8":
            block = quantization.get("weight_block_size")
            return [_as_block(block) if block else WHOLE]
        if method != "compressed-tensors":
            raise _unknown(f"its quant_method is {method!r}")
        sparsity = quantization.get("sparsity_config") or {}
        if quantization.get("transform_config") or sparsity.get("format", "dense") != "dense":
            raise _unknown("its weights are rotated or sparse")
        groups = quantization["config_groups"].values()
        return [_block_of_group(group, quantization.get("format")) for group in groups]
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise _unknown(f"quantization_config has a missing or odd field ({error!r})") from error


def _find_block(
    shape: tuple[int, ...], scale: Tensor, blocks: list[tuple[int, int]]
) -> tuple[int, int]:
    def without_ones(extents: tuple[int, ...]) -> list[int]:
        return [extent for extent in extents if extent != 1]

    def fits(block: tuple[int, int]) -> bool:
        expected = scale_shape(shape, block)
        is_squeezed = len(scale.shape) < len(shape)
        return scale.shape == expected or (
            is_squeezed and without_ones(scale.shape) == without_ones(expected)
        )

    fitting = {block for block in blocks if fits(block)}
    if len(fitting) != 1:
        expected = " or ".join(str(list(scale_shape(shape, block))) for block in blocks)
        raise _unknown(f"{scale.name} has the shape {list(scale.shape)}, for one of {expected}")
    return fitting.pop()


def _take_quantized(
    codes: Tensor, rest: dict[str, Tensor], blocks: list[tuple[int, int]]
) -> Weight:
    """Takes the scales of `codes` out of `rest`."""
    name = codes.name.removesuffix("_packed")
    if not blocks or len(codes.shape) < 2 or codes.size == 0:
        raise _unknown(f"{codes.name} is {codes.dtype}, and no quantization_config explains it")
    scale = rest.pop(f"{name}_scale_inv", None) or rest.pop(f"{name}_scale", None)
    if scale is None:
        raise CheckpointError(f"the scale of {codes.name} is missing")
    is_packed = name != codes.name
    shape = (*codes.shape[:-1], codes.shape[-1] * 2) if is_packed else codes.shape
    divisor = rest.pop(f"{name}_global_scale", None)
    if divisor is None and scale.dtype.name == "float8_e4m3fn":
        raise CheckpointError(f"{name}_global_scale is missing")
    if (is_packed and codes.dtype != np.uint8) or (divisor is not None and divisor.size != 1):
        raise _unknown(f"{codes.name} isn't stored as fp4 is")
    return Weight(name, shape, codes, scale, _find_block(shape, scale, blocks), divisor)


def read_weights(tensors: dict[str, Tensor], config: dict[str, Any]) -> list[Weight]:
    """The model's tensors in the order of the files, without those that only serve the layout."""
    blocks, rest = _declared_blocks(config), dict(tensors)
    weights = {}
    for name, tensor in tensors.items():
        is_scale = name.endswith(("_scale", "_scale_inv", *_BOOKKEEPING))
        if name.endswith(".weight_packed") or ("float8" in tensor.dtype.name and not is_scale):
            weights[name] = _take_quantized(rest.pop(name), rest, blocks)
    for name, tensor in rest.items():
        last = name.rpartition(".")[2]
        if last in ("weight_scale", "weight_scale_inv", "weight_global_scale"):
            raise _unknown(f"{name} has no fp8 or fp4 codes to scale")
        if not (blocks and last in _BOOKKEEPING):
            weights[name] = Weight(name, tensor.shape, tensor)
    return [weights[name] for name in tensors if name in weights]
