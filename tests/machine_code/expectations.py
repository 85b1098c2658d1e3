"""What each kernel's machine code has to meet. A new kernel needs a case in `expect`."""

import re
from dataclasses import dataclass

from common_path import around_main_loop, dearest_over_held_panel, through_kernel

FLOATS = {3: "float16", 4: "bfloat16", 5: "e4m3fn", 6: "e5m2", 7: "e4m3fnuz", 8: "e5m2fnuz"}
WIDTHS = {"unsigned char": 8, "unsigned short": 16, "unsigned int": 32, "unsigned long": 64}
BITS = {"float64": 64, "float32": 32, "float16": 16, "bfloat16": 16}
NATIVE_FAMILY = {"gfx942": "fnuz", "gfx950": "ocp", "gfx1200": "ocp", "gfx1201": "ocp"}
MOST_REGISTERS = 64
MOST_REGISTERS_HOLDING_A_ROW = 128

# Vector operations per byte moved, by the input's width. An MI355X has time for 6.3.
BUDGETS = {32: 3, 16: 6}
NATIVE_CAST_BUDGET = 3


@dataclass
class Expectation:
    name: str
    find_path: object = None  # None for a kernel that streams no data
    budget: float | None = None
    opcodes: tuple[str, ...] = ()
    registers: int = MOST_REGISTERS
    stores: bool = True  # whether the common path writes


def expect_cast(chip, to, source):
    fp8 = [name for name in (to, source) if name not in BITS]
    opcodes = []
    if chip in NATIVE_FAMILY and "float64" not in (to, source):
        suffix = {"e4m3": "fp8", "e5m2": "bf8"}
        opcodes += [f"v_cvt_pk_{suffix[to[:4]]}_f32"] if to in fp8 else []
        opcodes += [f"v_cvt_pk_f32_{suffix[source[:4]]}"] if source in fp8 else []
    family = "fnuz" if fp8[0].endswith("fnuz") else "ocp"
    is_native = len(opcodes) == 1 and family == NATIVE_FAMILY[chip]
    budget = NATIVE_CAST_BUDGET if is_native else BUDGETS.get(BITS.get(source))
    return Expectation(f"cast {source} → {to}", through_kernel, budget, tuple(opcodes))


def expect_scaled(chip, operation, to, source, scales_per_pack):
    name = f"{operation.lower()} {source} → {to}{', per column' if scales_per_pack > 1 else ''}"
    if "float64" in (to, source):
        return Expectation(name)
    opcodes = expect_cast(chip, to, source).opcodes
    budget = BUDGETS.get(BITS.get(source))
    return Expectation(name, dearest_over_held_panel, budget, opcodes, MOST_REGISTERS_HOLDING_A_ROW)


def expect(kernel):
    symbol = re.sub(
        r"nan8::Float<\(nan8::DType\)(\d+), [\w ]+>", lambda m: FLOATS[int(m[1])], kernel.symbol
    )
    symbol = re.sub(r"\bfloat\b", "float32", symbol).replace("double", "float64")
    if cast := re.search(r"device::Cast<(\w+), (\w+) ?>", symbol):
        return expect_cast(kernel.chip, cast[1], cast[2])
    if scaled := re.search(r"scaled_kernel<[\w:]+::(\w+)<(\w+), (\w+) ?>, (\d+)>", symbol):
        return expect_scaled(kernel.chip, scaled[1], scaled[2], scaled[3], int(scaled[4]))
    if "rules::ToFnuz" in symbol:
        return Expectation("to_fnuz", through_kernel)
    if "clear_report_kernel" in symbol:
        return Expectation("clear report")

    guard = "" if "Guarded" in symbol else ", unguarded"
    for marker, name, find_path in (
        ("rules::Pick", f"maximum{guard}", through_kernel),
        ("rules::Clamp", f"clamp{guard}", through_kernel),
        ("rules::Classify", "isnan", through_kernel),
        ("rules::DoubleScale", "to_fnuz's scales", through_kernel),
        ("scan_kernel", "scan_nonfinite", through_kernel),
        ("reduce_lines_kernel", "argmax along lines", around_main_loop),
        ("reduce_features_kernel", "argmax of features", around_main_loop),
        ("gather_carries_kernel", "gather carries", None),
    ):
        if found := re.search(marker + r"<([\w ]+)>", symbol):
            bits = WIDTHS[found[1]]
            registers = MOST_REGISTERS_HOLDING_A_ROW if "features" in name else MOST_REGISTERS
            stores = "map_kernel" in symbol
            return Expectation(
                f"{name}, {bits} bits", find_path, BUDGETS.get(bits), (), registers, stores
            )
    raise LookupError(f"no expectation for {symbol}")
