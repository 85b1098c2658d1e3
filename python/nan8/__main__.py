"""The command line: `python -m nan8`, or `nan8`."""

import argparse
import sys
from collections.abc import Sequence

from nan8._checkpoints.arguments import add_commands
from nan8._diagnosis import diagnose

_INFO = "print what a bug report needs, and compare the GPU's results with the CPU's (the default)"


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="nan8")
    # Each command sets `run`, which takes the parsed arguments and returns the exit status.
    parser.set_defaults(run=lambda _: diagnose())
    commands = parser.add_subparsers(title="commands", metavar="[COMMAND]")
    commands.add_parser("info", help=_INFO, description=_INFO)
    add_commands(commands)
    parsed = parser.parse_args(arguments)
    return int(parsed.run(parsed))


if __name__ == "__main__":
    sys.exit(main())
