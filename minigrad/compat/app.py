"""`tf.app`: the start of a program that has flags."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

from minigrad.compat.flags import FLAGS

__all__ = ["run"]


def run(
    main: Callable[[list[str]], Any] | None = None, argv: Sequence[str] | None = None
) -> NoReturn:
    """Parse the flags, call `main` with the other arguments, and exit with what it returns."""
    argv = sys.argv if argv is None else argv
    if {"-h", "--help", "--helpshort", "--helpfull"} & set(argv[1:]):
        print(sys.modules["__main__"].__doc__ or "", FLAGS.get_help(), sep="\n")
        sys.exit()
    main = main or sys.modules["__main__"].main
    sys.exit(main(FLAGS(argv, known_only=True)))
