"""The quantized formats that `convert` writes, as their loaders expect them."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from nan8._arguments import PACKED_FP4
from nan8._checkpoints.layouts import scale_shape
from nan8._quantization import quantize

E4M3 = "float8_e4m3fn"


@dataclass(frozen=True)
class Format:
    codes: str
    block: tuple[int, int]
    scale_dtype: str
    stored_as: str | None  # compressed-tensors' name, or None for DeepSeek's layout

    def tensor_names(self, weight: str) -> tuple[str, str]:
        """Those of the codes and of the scales. DeepSeek's multiply, despite their name."""
        codes = f"{weight}_packed" if self.codes == PACKED_FP4 else weight
        return codes, f"{weight}_scale" if self.stored_as else f"{weight}_scale_inv"

    def tiles(self, shape: tuple[int, ...]) -> bool:
        """Loaders work the block out from the shapes, and so misread one that is cut short."""
        return all(n < 0 or m % n == 0 for m, n in zip(shape, self.block, strict=True))

    def outputs(self, shape: tuple[int, ...]) -> list[tuple[tuple[int, ...], np.dtype[Any]]]:
        """The shapes and types of a weight's codes and scales."""
        codes = (
            ((shape[0], shape[1] // 2), "uint8")
            if self.codes == PACKED_FP4
            else (shape, self.codes)
        )
        scales = scale_shape(shape, self.block), self.scale_dtype
        return [(extents, np.dtype(dtype)) for extents, dtype in (codes, scales)]

    def encode(self, values: NDArray[Any], codes: NDArray[Any], scales: NDArray[Any]) -> None:
        if self.scale_dtype != "float16":
            out = codes, scales
            quantize(values, self.codes, self.block, scale_dtype=self.scale_dtype, out=out)
            return
        # Such a scale is often subnormal, and then coarse. Rounding it up keeps the codes in range.
        exact = quantize(values, self.codes, self.block, out=(codes, None))[1]
        scales[:] = exact
        np.nextafter(scales, np.float16(np.inf), out=scales, where=scales < exact)
        quantize(values, self.codes, self.block, scale=scales, out=codes)

    def config(self, wide: list[str], quantized: list[str]) -> dict[str, Any]:
        """The quantization_config, given the names of the modules."""
        if self.stored_as is None:
            return {
                "quant_method": "fp8",
                "fmt": "e4m3",
                "activation_scheme": "dynamic",
                "weight_block_size": list(self.block),
                "modules_to_not_convert": wide,
            }
        numbers = {
            "num_bits": 4 if self.codes == PACKED_FP4 else 8,
            "type": "float",
            "symmetric": True,
        }
        weights = activations = {
            "strategy": "group",
            "group_size": 32,
            "scale_dtype": "torch.uint8",
        }
        if self.block[1] < 0:
            weights, activations = {"strategy": "channel"}, {"strategy": "token"}
        group = {
            "targets": ["Linear"],
            "format": self.stored_as,
            "weights": numbers | weights | {"dynamic": False},
            "input_activations": numbers | activations | {"dynamic": True},
        }
        return {
            "quant_method": "compressed-tensors",
            "quantization_status": "compressed",
            "format": self.stored_as,
            "ignore": _ignore_list(wide, quantized),
            "config_groups": {"group_0": group},
        }


def _ignore_list(wide: list[str], quantized: list[str]) -> list[str]:
    """Where a module's last name tells it from the quantized ones, that stands for it.

    The list is then short, and still holds if the loader renames the modules around it.
    """
    ambiguous = {part for module in quantized for part in module.split(".")}
    last_names = [module.rpartition(".")[2] for module in wide]
    entries = [
        module if last in ambiguous or last == module else rf"re:.*\.{re.escape(last)}$"
        for module, last in zip(wide, last_names, strict=True)
    ]
    return list(dict.fromkeys(entries))


def choices_for(name: str, model_dtype: str) -> list[Format]:
    """The forms of a format, the preferred one first."""
    # The loader rounds a channel's scale to the model's type, so it has to be exact in that.
    exact = "float16" if model_dtype == "float16" else "bfloat16"
    return {
        "fp8-block": [Format(E4M3, (side, side), "float32", None) for side in (128, 64, 32)],
        "fp8-channel": [Format(E4M3, (1, -1), exact, "float-quantized")],
        # Scales that are saved as e8m0, and not as its bytes, load without complaint but wrongly.
        "mxfp8": [Format(E4M3, (1, 32), "uint8", "mxfp8-quantized")],
        "mxfp4": [Format(PACKED_FP4, (1, 32), "uint8", "mxfp4-pack-quantized")],
    }[name]
