"""Decides which layers to quantize, from names and shapes alone.

A loader expects codes in just the `Linear` modules that the configuration doesn't list. The files
don't say what kind of module a matrix belongs to, so only names that are known to be safe are
quantized, and every other matrix is listed.
"""

import re
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

from nan8._checkpoints.errors import CheckpointError
from nan8._checkpoints.formats import Format, choices_for
from nan8._checkpoints.layouts import Weight

WIDE_FLOATS = ("float64", "float32", "float16", "bfloat16")

_ATTENTION = r"self_attn\.(([qkvo]|qkv|q_a|q_b|kv_b)_proj|kv_a_proj_with_mqa)"
_PROJECTION = r"(gate|up|down|gate_up)_proj"
_EXPERT = rf"(mlp|block_sparse_moe)\.experts\.\d+\.({_PROJECTION}|w[123])"
_LINEAR = re.compile(
    rf"model\.layers\.\d+\.({_ATTENTION}|mlp\.(shared_experts?\.)?{_PROJECTION}|{_EXPERT})\.weight"
)
_TRANSPOSED_MODELS = ("gpt2", "openai-gpt", "imagegpt", "decision_transformer", "clvp")

# A smaller block is taken only if the usual one would leave more than this share of weights wide.
_MOST_LEFT_WIDE = 0.1


@dataclass(frozen=True)
class Plan:
    format: Format | None  # None if all is to be bfloat16
    quantized: set[str]
    reasons: dict[str, str]  # why each of the other matrices stays wide

    def config(self) -> dict[str, Any]:
        assert self.format is not None
        wide = [_module_of(name) for name in self.reasons]
        # The loader has an lm_head even where that shares the embedding's tensor.
        listed = dict.fromkeys([*wide, *filter(None, map(_experts_of, wide)), "lm_head"])
        quantized = [_module_of(name) for name in self.quantized]
        # To list a module would exempt all that it holds. One that holds others is no Linear.
        holders = {name[: dot.start()] for name in quantized for dot in re.finditer(r"\.", name)}
        return self.format.config([name for name in listed if name not in holders], quantized)


def _module_of(name: str) -> str:
    return name.rpartition(".")[0] or name


def _experts_of(name: str) -> str | None:
    """The module that holds all of a layer's experts, if `name` is in one."""
    match = re.match(r".*\.experts(?=\.|$)", name)
    return match[0] if match else None


def _matches(name: str, pattern: str) -> bool:
    """A shell pattern for any run of whole parts: `layers.1` isn't in `model.layers.12.mlp`."""
    return fnmatchcase(f".{name}.", f"*.{pattern}.*")


def _why_wide(weight: Weight, skip: list[str]) -> str | None:
    module = _module_of(weight.name)
    if any(_matches(weight.name, pattern) for pattern in skip):
        return "skipped on request"
    if weight.scale is None and (weight.stored.dtype.name not in WIDE_FLOATS or weight.size == 0):
        return "holds no floats"
    if len(weight.shape) > 2:
        return "has more than two axes"
    if _LINEAR.fullmatch(weight.name):
        return None
    if "embed" in module or module.endswith("lm_head"):
        return "embedding or output layer"
    if module.endswith(("gate", "router")):
        return "router"
    return "not known to be a Linear layer"


def _check_model(config: dict[str, Any]) -> None:
    if config.get("model_type") in _TRANSPOSED_MODELS:
        raise CheckpointError(
            f"{config['model_type']} keeps its matrices transposed, in Conv1D layers. "
            "Loaders only take Linear layers quantized"
        )
    if parts := config.keys() & {"text_config", "vision_config", "audio_config"}:
        raise CheckpointError(
            f"the model has several parts (there is a {min(parts)}). Loaders rename the layers of "
            "such a model, so they could mistake which are quantized"
        )


def _choose(formats: list[Format], candidates: list[Weight]) -> Format:
    def left_wide(format: Format) -> int:
        return sum(weight.size for weight in candidates if not format.tiles(weight.shape))

    most = _MOST_LEFT_WIDE * sum(weight.size for weight in candidates)
    return min(formats, key=lambda format: max(left_wide(format), most))


def make_plan(
    weights: list[Weight], config: dict[str, Any], dtype: str, to: str, skip: list[str]
) -> Plan:
    """`dtype` is the model's."""
    if to == "bfloat16":
        if skip:
            raise CheckpointError(
                "--skip leaves layers wide, and --to bfloat16 makes all of them so"
            )
        return Plan(None, set(), {})
    _check_model(config)
    matrices = [weight for weight in weights if len(weight.shape) >= 2]
    for pattern in skip:
        if not any(_matches(weight.name, pattern) for weight in matrices):
            raise CheckpointError(f"--skip {pattern} matches no layer")

    reasons = {each.name: why for each in matrices if (why := _why_wide(each, skip))}
    candidates = [weight for weight in matrices if weight.name not in reasons]
    format = _choose(choices_for(to, dtype), candidates)
    uneven = "isn't a whole number of blocks of {}x{}".format(*format.block)
    reasons |= {each.name: uneven for each in candidates if not format.tiles(each.shape)}
    if to == "mxfp8":
        misread = "transformers takes an expert's MXFP8 scales for plain numbers"
        reasons |= {each.name: misread for each in candidates if _experts_of(each.name)}
    # A loader joins a layer's experts into one tensor.
    with_a_wide_one = set(filter(None, map(_experts_of, reasons)))
    for weight in candidates:
        if _experts_of(weight.name) in with_a_wide_one:
            reasons.setdefault(weight.name, "goes with an expert that stays wide")

    if to == "mxfp4" and with_a_wide_one:
        name = min(filter(_experts_of, reasons))
        raise CheckpointError(
            f"transformers loads MXFP4 only if every expert is quantized ({name}: {reasons[name]})"
        )

    quantized = {weight.name for weight in candidates} - reasons.keys()
    if not quantized:
        found = "; ".join(sorted(set(reasons.values()))) or "there is no matrix"
        raise CheckpointError(f"no layer can be quantized ({found})")
    return Plan(format, quantized, reasons)
