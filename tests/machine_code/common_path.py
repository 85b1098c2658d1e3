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

    def is_in_loop(self, start):
        seen, pending = set(), list(self.successors[start])
        while pending:
            block = pending.pop()
            if block not in seen:
                seen.add(block)
                pending += self.successors[block]
        return start in seen


def through_kernel(instructions):
    """From entry to exit, past every loop."""
    graph = Graph(instructions)
    sys.setrecursionlimit(max(sys.getrecursionlimit(), 10 * len(graph.blocks)))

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
