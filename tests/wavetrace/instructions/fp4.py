"""gfx950's fp4 conversions. Each acts on the byte of a register that two bits of op_sel pick."""

import ml_dtypes
import numpy as np

from ..errors import Fault
from ..listing import Instruction
from ..waves import Step, Waves
from .fp8 import power_of_two
from .operands import TYPES, U32, U64, join
from .vector import Part, destination, source

E2M1, F32 = ml_dtypes.float4_e2m1fn, TYPES["f32"]
VALUES = np.arange(16, dtype=np.uint8).view(E2M1).astype(np.float32)


def picked_byte(low_bit: int, high_bit: int) -> Part:
    return Part(8 * (low_bit + 2 * high_bit), 8)


def decode_narrowing(instruction: Instruction) -> Step:
    """Finite values saturate. Reports disagree on what a NaN gives, and none tells of an Inf."""
    to, *texts = instruction.operands
    *pair, scale = (source(text, F32) for text in texts)
    byte = picked_byte(*instruction.numbers("op_sel")[2:])
    write = destination(to, U32, byte, "UNUSED_PRESERVE")

    def step(waves: Waves) -> None:
        scaled = [read(waves) / power_of_two(scale(waves)) for read in pair]
        if any((~np.isfinite(x) & waves.lanes).any() for x in scaled):
            raise Fault(f"`{instruction.text}` is given a NaN or an Inf")
        low, high = (np.clip(x, -6, 6).astype(E2M1).view(np.uint8) for x in scaled)
        write(waves, low | high << 4, None)

    return step


def decode_widening(instruction: Instruction) -> Step:
    to, codes, scale_text = instruction.operands
    read = source(codes, U32, picked_byte(*instruction.numbers("op_sel")[:2]))
    scale, write = source(scale_text, F32), destination(to, U64)

    def step(waves: Waves) -> None:
        byte, factor = read(waves), power_of_two(scale(waves))
        pair = ((VALUES[code] * factor).astype(F32) for code in (byte & 15, byte >> 4))
        write(waves, join(*pair), None)

    return step


DECODERS = {
    "v_cvt_scalef32_pk_fp4_f32": decode_narrowing,
    "v_cvt_scalef32_pk_f32_fp4": decode_widening,
}


def decode(instruction: Instruction) -> Step | None:
    if instruction.opcode not in DECODERS:
        return None
    instruction.allow("op_sel")
    return DECODERS[instruction.opcode](instruction)
