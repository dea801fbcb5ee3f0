"""The entry point: run a command, and turn a user's mistake into a line or two."""

import gc
import sys
import warnings
from collections.abc import Sequence
from typing import Any

from c45_polars.cli import streams
from c45_polars.cli.arguments import build_parser
from c45_polars.parameters.advice import Advice

_GC_THRESHOLD = 200_000  # new objects between collections
_INTERRUPTED = 130  # as a shell reports SIGINT
_BROKEN_PIPE = 141  # and SIGPIPE


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    text = message.in_flags() if isinstance(message, Advice) else message
    print(f"c45: warning: {text}", file=sys.stderr)


def run() -> int:
    """The `c45` program. Looking for garbage as often as usual would only slow the start and the exit."""
    gc.set_threshold(_GC_THRESHOLD)
    streams.prepare()
    code = main()
    gc.freeze()
    return code


def main(argv: Sequence[str] | None = None) -> int:
    try:
        arguments = build_parser().parse_args(argv)
        from c45_polars.cli import commands  # slow to load, so only once the arguments are good

        with warnings.catch_warnings():
            warnings.simplefilter("default", UserWarning)
            warnings.showwarning = _show_warning
            commands.run(arguments)
    except KeyboardInterrupt:
        print("c45: interrupted", file=sys.stderr)
        return _INTERRUPTED
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        return _BROKEN_PIPE
    except (ValueError, OSError, MemoryError) as error:
        print(f"c45: error: {str(error) or 'out of memory'}", file=sys.stderr)
        return 1
    return 0
