"""Run the benchmarks, and write each part's table into the manual (or --output)."""

import argparse
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

import polars as pl

import amounts
import boosting
import cliffs
import larger
import peers
import ranking
import shapes
import variants
import workloads

DOCS = Path(__file__).parent.parent / "docs"
# Where the parts go that are not in speed.md.
PAGES = {
    part: DOCS / page
    for page, parts in {
        "boosting.md": ("boosting-plain", "boosting-defaults", "boosting-others"),
        "files.md": ("reading",),
        "large.md": ("large-gradients", "large-trees"),
        "learners.md": ("ranking", "learners", "scorecard", "forest"),
        "numbers.md": ("numbers-speed", "numbers-delays", "numbers-claims"),
        "reasons.md": ("contributions",),
        "run.md": ("scoring",),
    }.items()
    for part in parts
}


def _write(page: Path, part: str, table: str) -> None:
    """Replace what stands between the part's two markers, or append it."""
    start, end = f"<!-- {part} -->", f"<!-- /{part} -->"
    text, block = page.read_text() if page.exists() else "", f"{start}\n{table}\n{end}"
    text, found = re.subn(f"{start}.*{end}", lambda _: block, text, flags=re.DOTALL)
    page.write_text(text if found else f"{text}\n{block}\n")


def _own_table(path: Path, target: str | None) -> pl.DataFrame:
    frame = pl.read_parquet(path)
    target = target or frame.columns[-1]
    return frame.drop(target).with_columns(frame[target]).drop_nulls(target)


def _tables(names: list[str], seed: int) -> peers.Tables:
    tables: peers.Tables = {name: workloads.WORKLOADS[name] for name in names}
    return tables | {name: partial(tables[name], seed=seed) for name in ("floats", "gaps") if name in tables}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help="which parts to run (all)")
    parser.add_argument("--tables", nargs="+", choices=workloads.WORKLOADS, default=list(workloads.WORKLOADS))
    parser.add_argument("--data", type=Path, help="compare the learners on this Parquet file instead")
    parser.add_argument("--target", help="its column to predict (the last)")
    parser.add_argument("--seed", type=int, default=0, help="for the generated tables and the held-out rows")
    parser.add_argument(
        "--slow-limit", type=float, default=30, help="seconds for Weka and c50py; 0 skips them"
    )
    parser.add_argument("--trees", type=int, default=100, help="in each forest; 10 takes minutes")
    parser.add_argument(
        "--most-millions", type=float, default=50, help="the large parts leave out tables with more rows"
    )
    parser.add_argument("--output", type=Path, help="a Markdown file; the plot goes beside it")
    arguments = parser.parse_args()

    seed, page = arguments.seed, DOCS / "speed.md"
    tables = _tables(arguments.tables, seed)
    if arguments.data:
        tables = {arguments.data.stem: partial(_own_table, arguments.data, arguments.target)}
        page = Path(f"{arguments.data.stem}-speed.md")
    page = arguments.output or page
    parts: dict[str, Callable[[], str]] = {
        "peers": lambda: peers.compare(tables, seed, arguments.slow_limit, page.with_suffix(".png")),
        "medians": lambda: peers.medians(
            {own: _tables(arguments.tables, own) for own in range(seed, seed + 3)}
        ),
        "learners": lambda: variants.against_c50(seed),
        "scorecard": lambda: variants.scorecard(seed),
        "forest": lambda: peers.forests(tables, seed, arguments.trees),
        "ranking": ranking.compare,
        "boosting-plain": boosting.plain,
        "boosting-defaults": boosting.defaults,
        "boosting-others": boosting.others,
        "numbers-speed": amounts.speed,
        "numbers-delays": amounts.delays,
        "numbers-claims": amounts.claims,
        "options": lambda: variants.options(seed),
        "reading": lambda: variants.reading(seed),
        "scoring": variants.scoring,
        "contributions": variants.contributions,
        "threads": lambda: shapes.threads(tables),
        "shapes": lambda: shapes.shapes(seed),
        "cliffs": lambda: cliffs.cliffs(seed),
        "small": shapes.small,
        "start-up": shapes.start_up,
        "large-gradients": lambda: larger.large_gradients(seed, arguments.most_millions),
        "large-trees": lambda: larger.large_trees(seed, arguments.most_millions),
    }
    elsewhere = {} if arguments.output else PAGES
    if unknown := set(arguments.parts) - set(parts):
        parser.error(f"no part {unknown.pop()!r}; choose from {', '.join(parts)}")
    for part in arguments.parts or (["peers"] if arguments.data else parts):
        table = parts[part]()
        print(table, end="\n\n", flush=True)
        _write(elsewhere.get(part, page), part, table)


if __name__ == "__main__":
    main()
