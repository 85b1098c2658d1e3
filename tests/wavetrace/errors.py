"""What can go wrong. Anything else that is raised is a bug in this tool."""


class TraceError(Exception):
    """The library, the tools or the workload can't be used as asked."""


class UnknownInstruction(TraceError):
    """An opcode, operand or modifier that the interpreter doesn't know."""


class Fault(TraceError):
    """A kernel did what it must not, such as an access out of bounds."""


def choice(what: str, value: str, *allowed: str) -> str:
    if value not in allowed:
        raise TraceError(f"{what} is one of {', '.join(allowed)}; `{value}` is not")
    return value
