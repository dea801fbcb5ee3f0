"""SVG elements, added from the top of the picture down."""

from collections.abc import Iterator
from contextlib import contextmanager
from html import escape
from typing import Literal

from c45_polars.explain.picture.lettering import FONT, LINE, SIZE, wrapped

INK, MUTED, STROKE, FAINT, WHITE = "#1c2530", "#55606c", "#8793a0", "#e3e7eb", "#fff"
MARGIN = 14
PAGE = 900 - 2 * MARGIN  # what fits a column of text, or a sheet of paper

Anchor = Literal["start", "middle", "end"]


class Canvas:
    """`y` is how far down it is filled. The margin is added at the end."""

    def __init__(self, width: float) -> None:
        self.width, self.y = width, 0.0
        self._parts: list[str] = []

    def text(
        self,
        x: float,
        top: float,
        text: str,
        anchor: Anchor = "start",
        *,
        size: int = SIZE,
        bold: bool = False,
        colour: str = INK,
    ) -> None:
        style = "" if anchor == "start" else f' text-anchor="{anchor}"'
        style += "" if size == SIZE else f' font-size="{size}"'
        style += ' font-weight="bold"' if bold else ""
        style += "" if colour == INK else f' fill="{colour}"'
        self._parts.append(f'<text x="{x:.1f}" y="{top + size - 1:.1f}"{style}>{escape(text)}</text>')

    def paragraph(self, text: str, size: int = SIZE, bold: bool = False, colour: str = MUTED) -> None:
        for line in wrapped(text, self.width, size, bold):
            self.text(0, self.y, line, size=size, bold=bold, colour=colour)
            self.y += size + LINE - SIZE + 1

    def box(
        self,
        x: float,
        y: float,
        width: float,
        height: float,
        fill: str,
        *,
        stroke: str | None = None,
        radius: int = 0,
        dashed: bool = False,
    ) -> None:
        style = f' stroke="{stroke}"' if stroke else ""
        style += f' rx="{radius}"' if radius else ""
        style += ' stroke-dasharray="4 3"' if dashed else ""
        place = f'x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}"'
        self._parts.append(f'<rect {place} fill="{fill}"{style}/>')

    def mix(self, x: float, y: float, width: float, height: float, shares: dict[str, float]) -> None:
        """A bar with a part for each colour."""
        for colour, share in shares.items():
            self.box(x, y, share * width, height, colour)
            x += share * width

    def line(self, *points: tuple[float, float], colour: str = STROKE, thickness: float = 1) -> None:
        path = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
        style = f'fill="none" stroke="{colour}" stroke-width="{thickness:.1f}" stroke-linejoin="round"'
        self._parts.append(f'<polyline points="{path}" {style}/>')

    @contextmanager
    def group(self, tip: str, number: int | None = None) -> Iterator[None]:
        """What is drawn inside shows `tip` under the pointer. A page finds a leaf by its `number`."""
        mark = "" if number is None else f' data-rule="{number}"'
        self._parts.append(f"<g{mark}><title>{escape(tip)}</title>")
        yield
        self._parts.append("</g>")

    def document(self, title: str) -> str:
        across, down = round(self.width + 2 * MARGIN), round(self.y + 2 * MARGIN)
        head = (
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{across}" height="{down}" '
            f'viewBox="{-MARGIN} {-MARGIN} {across} {down}" role="img" aria-label="{escape(title)}" '
            f'font-family="{FONT}" font-size="{SIZE}" fill="{INK}">'
        )
        paper = f'<rect x="{-MARGIN}" y="{-MARGIN}" width="{across}" height="{down}" fill="{WHITE}"/>'
        return "\n".join([head, paper, *self._parts, "</svg>\n"])
