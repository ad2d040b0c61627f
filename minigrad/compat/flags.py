"""`tf.flags`: command-line options that any module may define, parsed by argparse on first use."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

__all__ = ["FLAGS", "FlagValues", "DuplicateFlagError"]
__all__ += ["DEFINE_string", "DEFINE_integer", "DEFINE_float", "DEFINE_boolean", "DEFINE_bool"]
__all__ += ["DEFINE_enum", "DEFINE_list", "mark_flag_as_required", "mark_flags_as_required"]


class DuplicateFlagError(Exception):
    """Two flags have one name."""


@dataclass
class Flag:
    name: str
    parse: Callable[[Any], Any]
    default: Any
    value: Any
    help: str | None
    short_name: str | None
    required: bool = False

    def read(self, text: str) -> Any:
        try:
            return self.parse(text)
        except ValueError as error:
            raise argparse.ArgumentTypeError(str(error)) from None


class FlagValues:
    """The flags: `FLAGS.name` is one's value, and `FLAGS["name"]` its definition."""

    _flags: dict[str, Flag]
    _parsed: bool

    def __init__(self) -> None:
        flags: dict[str, Flag] = {}
        # Scripts print their settings from `FLAGS.__flags`.
        vars(self).update({"_flags": flags, "__flags": flags, "_parsed": False})

    def __call__(self, argv: Sequence[str], known_only: bool = False) -> list[str]:
        """Set the flags from `argv`, and return the program's name and the other arguments."""
        parser = self._parser()
        own, others = self._sort_out(argv[1:])
        unknown = [word for word in others if word.startswith("-") and word in argv[: _end(argv)]]
        if unknown and not known_only:
            parser.error(f"there is no flag {unknown[0]}")
        for name, value in vars(parser.parse_args(own)).items():
            self[name].value = value
        for flag in self._flags.values():
            if flag.required and flag.value is None:
                parser.error(f"--{flag.name} is required")
        self.mark_as_parsed()
        return [argv[0], *others]

    def _sort_out(self, args: Sequence[str]) -> tuple[list[str], list[str]]:
        """The flags, each as `--name=value` however it was spelt, and the other arguments."""
        by_name = {flag.short_name: flag for flag in self._flags.values()} | self._flags
        switches = {name for name, flag in by_name.items() if flag.parse is _boolean}
        own, others, words = [], [], iter(args[: _end(args)])
        for word in words:
            name, has_value, value = word.lstrip("-").partition("=")
            if not has_value and name in switches:
                has_value, value = "=", "true"
            elif not has_value and name not in by_name and name.removeprefix("no") in switches:
                name, has_value, value = name[2:], "=", "false"
            if not word.startswith("-") or name not in by_name:
                others.append(word)
            else:
                given = value if has_value else next(words, None)
                own.append(f"--{by_name[name].name}" + ("" if given is None else f"={given}"))
        return own, [*others, *args[_end(args) + 1 :]]

    def _parser(self) -> argparse.ArgumentParser:
        parser = argparse.ArgumentParser(add_help=False, argument_default=argparse.SUPPRESS)
        for name, flag in self._flags.items():
            text = f"{flag.help or ''} (default: {flag.default!r})".replace("%", "%%")
            parser.add_argument(f"--{name}", dest=name, type=flag.read, help=text)
        return parser

    def get_help(self) -> str:
        return self._parser().format_help()

    def is_parsed(self) -> bool:
        return self._parsed

    def mark_as_parsed(self) -> None:
        vars(self)["_parsed"] = True

    def _parse_flags(self) -> None:
        if not self._parsed:
            self(sys.argv, known_only=True)  # a notebook's kernel has arguments of its own

    def flag_values_dict(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self}

    def __getattr__(self, name: str) -> Any:
        flag = self._defined(name)
        self._parse_flags()
        return flag.value

    def __setattr__(self, name: str, value: Any) -> None:
        self._defined(name).value = value

    def __delattr__(self, name: str) -> None:
        del self._flags[self._defined(name).name]

    def _defined(self, name: str) -> Flag:
        if name not in vars(self).get("_flags", ()):  # `copy` asks before there are any
            raise AttributeError(f"No flag named {name!r} is defined.")
        return self._flags[name]

    def __getitem__(self, name: str) -> Flag:
        return self._flags[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._flags)

    def __dir__(self) -> list[str]:
        return list(self._flags)


FLAGS = FlagValues()


def _end(args: Sequence[str]) -> int:
    """Where the flags end: what follows a `--` is never one."""
    return [*args, "--"].index("--")


def _define(
    parse: Callable[[Any], Any],
    name: str,
    default: Any,
    help: str | None,
    flag_values: FlagValues = FLAGS,
    short_name: str | None = None,
) -> None:
    if name in flag_values:
        raise DuplicateFlagError(f"The flag {name!r} is defined twice.")
    value = None if default is None else parse(default)
    flag_values._flags[name] = Flag(name, parse, value, value, help, short_name)


def _definer(convert: Callable[[Any], Any]) -> Callable[..., None]:
    def define(
        name: str,
        default: Any,
        help: str | None,
        lower_bound: float | None = None,
        upper_bound: float | None = None,
        **options: Any,
    ) -> None:
        def bounded(given: Any) -> Any:
            value = convert(given)
            if lower_bound is not None and value < lower_bound:
                raise ValueError(f"{value} is less than {lower_bound}")
            if upper_bound is not None and value > upper_bound:
                raise ValueError(f"{value} is more than {upper_bound}")
            return value

        is_free = lower_bound is None and upper_bound is None
        _define(convert if is_free else bounded, name, default, help, **options)

    return define


def _boolean(given: Any) -> bool:
    word = str(given).lower()
    if word not in ("true", "t", "1", "false", "f", "0"):
        raise ValueError(f"{given!r} is neither true nor false")
    return word in ("true", "t", "1")


def _list(given: Any) -> list[Any]:
    if isinstance(given, str):
        return [item.strip() for item in given.split(",")] if given else []
    return list(given)


DEFINE_string = _definer(lambda given: given)
DEFINE_integer = _definer(lambda given: int(str(given)))  # through text, so that 0.5 is refused
DEFINE_float = _definer(float)
DEFINE_boolean = DEFINE_bool = _definer(_boolean)
DEFINE_list = _definer(_list)


def DEFINE_enum(
    name: str, default: str | None, enum_values: Sequence[str], help: str | None, **options: Any
) -> None:
    def choice(given: str) -> str:
        if given not in enum_values:
            raise ValueError(f"{given!r} is not one of {', '.join(enum_values)}")
        return given

    _define(choice, name, default, help, **options)


def mark_flag_as_required(flag_name: str, flag_values: FlagValues = FLAGS) -> None:
    flag_values[flag_name].required = True


def mark_flags_as_required(flag_names: Sequence[str], flag_values: FlagValues = FLAGS) -> None:
    for name in flag_names:
        mark_flag_as_required(name, flag_values)
