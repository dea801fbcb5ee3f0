"""The parts of the estimators' docstrings that they have in common."""

import inspect
import textwrap
from collections.abc import Mapping
from typing import Any

from c45_polars.parameters.declarations import PARAMETERS

_WIDTH = 100
_EXAMPLES = "Examples\n--------"


def _section(title: str, entries: Mapping[str, str]) -> str:
    lines = [title, "-" * len(title)]
    for heading, meaning in entries.items():
        lines += [heading, textwrap.fill(meaning, _WIDTH, initial_indent="    ", subsequent_indent="    ")]
    return "\n".join(lines)


def completed(
    docstring: str, defaults: Mapping[str, Any], meanings: Mapping[str, str], attributes: Mapping[str, str]
) -> str:
    """With Parameters and Attributes before its Examples. `meanings` replace the declared ones."""
    parameters = {}
    for name, default in defaults.items():
        written = repr(default).replace("'", '"')
        declared = PARAMETERS[name]
        parameters[f"{name} : {declared.kind.typed}, default={written}"] = meanings.get(
            name, declared.meaning
        )
    sections = [_section("Parameters", parameters), _section("Attributes", attributes), _EXAMPLES]
    return inspect.cleandoc(docstring).replace(_EXAMPLES, "\n\n".join(sections))
