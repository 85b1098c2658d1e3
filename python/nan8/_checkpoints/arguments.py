"""The two commands' arguments and exit statuses. Their code is imported only when one runs."""

import argparse
import signal
import sys
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from nan8._checkpoints.errors import CheckpointError

_SOURCE = "a folder with safetensors weights, or a model's name on the Hugging Face hub"
_CONVERT = "write a model in another format, as a folder that transformers loads"
_CHECK = "name each tensor that holds NaN or Inf; the exit status is 1 if any does"


def _run(command: str, names: list[str], parsed: argparse.Namespace) -> int:
    # These become exceptions as Ctrl-C does, so that no half-written folder stays behind.
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, signal.default_int_handler)
    try:
        run = getattr(import_module("nan8._checkpoints.commands"), command)
        return int(run(*(getattr(parsed, name) for name in names)))
    except ModuleNotFoundError as error:
        message, status = f"{error}. Run: pip install safetensors huggingface_hub tqdm", 2
    except (CheckpointError, OSError, TypeError, ValueError) as error:
        message, status = str(error), 2
    except KeyboardInterrupt:
        message, status = "interrupted, and nothing was written", 130
    print(f"nan8 {command}: {message}", file=sys.stderr)
    return status


def add_commands(commands: Any) -> None:
    convert = commands.add_parser("convert", help=_CONVERT, description=_CONVERT)
    convert.add_argument("source", metavar="SOURCE", help=_SOURCE)
    convert.add_argument("target", metavar="TARGET", type=Path, help="a new or empty folder")
    formats = ["fp8-block", "fp8-channel", "mxfp8", "mxfp4", "bfloat16"]
    convert.add_argument("--to", required=True, choices=formats)
    convert.add_argument(
        "--skip",
        nargs="+",
        action="extend",
        default=[],
        metavar="PATTERN",
        help="layers to leave wide, such as down_proj or 'layers.[0-2]'",
    )
    convert.add_argument(
        "--shard-size",
        type=int,
        default=2048,
        metavar="MIB",
        help="the most that an output file holds, and so about the memory in use (default: 2048)",
    )
    names = ["source", "target", "to", "skip", "shard_size"]
    convert.set_defaults(run=partial(_run, "convert", names))

    check = commands.add_parser("check", help=_CHECK, description=_CHECK)
    check.add_argument("source", metavar="SOURCE", help=_SOURCE)
    check.set_defaults(run=partial(_run, "check", ["source"]))
