"""Finds the instructions that a lane runs on aligned, contiguous data, on gfx942 and gfx950.

Only that path makes non-temporal accesses. So the common path is the one with the most
non-temporal traffic and, among those, the fewest vector operations.
"""

import functools
import re
import sys

ACCESS_BYTES = {
    "byte": 1,
    "ubyte": 1,
    "short": 2,
    "ushort": 2,
    "dword": 4,
    "dwordx2": 8,
    "dwordx3": 12,
    "dwordx4": 16,
}


def streamed_bytes(instruction):
    access = re.fullmatch(r"global_(?:load|store)_(\w+)", instruction.opcode)
    return ACCESS_BYTES[access[1]] if access and re.search(r"\bnt\b", instruction.operands) else 0


def vector_operations(instructions):
    return sum(instruction.opcode.startswith("v_") for instruction in instructions)


def merit(instructions):
    return sum(map(streamed_bytes, instructions)), -vector_operations(instructions)


class Graph:
    """Basic blocks, by their addresses."""

    def __init__(self, instructions):
        starts = {i.target for i in instructions}
        self.entry = instructions[0].address
        self.blocks, self.successors = {self.entry: []}, {}
        start = self.entry
        for i, following in zip(instructions, [*instructions[1:], None], strict=True):
            self.blocks[start].append(i)
            leaves = i.opcode in ("s_endpgm", "s_branch") or following is None
            if leaves or i.target is not None or following.address in starts:
                fallthrough = [] if leaves else [following.address]
                self.successors[start] = fallthrough + ([] if i.target is None else [i.target])
                if following is not None:
                    start = following.address
                    self.blocks[start] = []
        self.reachable = {start: self._reachable_from(start) for start in self.blocks}
        sys.setrecursionlimit(max(sys.getrecursionlimit(), 10 * len(self.blocks)))

    def _reachable_from(self, start):
        seen, pending = set(), list(self.successors[start])
        while pending:
            block = pending.pop()
            if block not in seen:
                seen.add(block)
                pending += self.successors[block]
        return seen

    def is_in_loop(self, start):
        return start in self.reachable[start]

    def loop_around(self, start):
        """The blocks of the outermost loop that holds `start`, or else `start` alone."""
        return {start} | {b for b in self.reachable[start] if start in self.reachable[b]}


def through_kernel(instructions):
    """From entry to exit, past every loop."""
    graph = Graph(instructions)

    @functools.cache
    def best_from(start):
        block = graph.blocks[start]
        if block[-1].opcode == "s_endpgm":
            return block
        onward = (best_from(s) for s in graph.successors[start] if not graph.is_in_loop(s))
        rest = max(filter(None, onward), key=merit, default=None)
        return rest and block + rest

    return best_from(graph.entry)


def around_main_loop(instructions):
    """The cheapest way from the block with the most traffic back to itself."""
    graph = Graph(instructions)
    main = max(filter(graph.is_in_loop, graph.blocks), key=lambda b: merit(graph.blocks[b]))
    best, pending = {}, [(s, graph.blocks[main]) for s in graph.successors[main]]
    while pending:
        block, path = pending.pop()
        if block not in best or vector_operations(path) < vector_operations(best[block]):
            best[block] = path
            if block != main:
                pending += [(s, path + graph.blocks[block]) for s in graph.successors[block]]
    return best[main]


def dearest_over_held_panel(instructions):
    """The dearest way from entry to exit, so that it bounds every granularity and scale rule.

    The loops over scales count once, with all their branches. It avoids `divide`, the loops
    over slots that aren't held in registers, and the division of panel numbers past 2^32.
    """
    graph = Graph(instructions)

    def count(prefix, code):
        return sum(i.opcode.startswith(prefix) for i in code)

    @functools.cache
    def dearest_from(start):
        members = graph.loop_around(start)
        code = [i for block in members for i in graph.blocks[block]]
        if graph.is_in_loop(start):
            if count("ds_max", code) or any(map(streamed_bytes, code)):
                return None
        elif count("v_div_fixup", code) or count("v_trunc_f32", code):
            return None
        if code[-1].opcode == "s_endpgm":
            return code
        exits = {s for block in members for s in graph.successors[block]} - members
        onward = filter(None, map(dearest_from, exits))
        rest = max(onward, key=lambda path: (merit(path)[0], vector_operations(path)), default=None)
        return rest and code + rest

    return dearest_from(graph.entry)
