"""The model for Graphviz."""

from c45_polars.explain.boxes import boxes_of, hidden_text
from c45_polars.explain.tables import listed_part, listed_text
from c45_polars.model.model import Model


def _quoted(lines: list[str]) -> str:
    escaped = (line.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;") for line in lines)
    return '"' + '\\n" + "'.join(escaped) + '"'


def dot(model: Model, max_depth: int | None) -> str:
    lines = ["digraph model {", "rankdir=LR;", "node [shape=box];"]
    if (part := listed_text(model)) is not None:
        lines.append(f"label={_quoted([f'This shows {part}.'])};")
    for index, box in enumerate(boxes_of(listed_part(model).unweighted(), max_depth)):
        style = "dashed" if box.hidden else "solid" if box.children else "bold"
        lines.append(
            f"{index} [label={_quoted([*box.conditions, box.verdict, *hidden_text(box)])}, style={style}];"
        )
        if box.parent >= 0:
            lines.append(f"{box.parent} -> {index};")
    return "\n".join([*lines, "}\n"])
