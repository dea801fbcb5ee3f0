"""An evaluation's figures, for people."""

from collections.abc import Iterable, Iterator
from html import escape
from typing import Any

import polars as pl

from c45_polars.evaluation.drift import judged
from c45_polars.evaluation.figures import Figures
from c45_polars.evaluation.stability import Comparison
from c45_polars.explain.numbers import percent, quantity, times, whole
from c45_polars.explain.rates import measure_of
from c45_polars.model.model import Model
from c45_polars.model.profile import SHIFTED, STABLE
from c45_polars.model.task import Regression
from c45_polars.model.words import aligned, plain, value_text

_WIDEST = 30  # classes in a printed confusion matrix

Block = str | list[list[str]]  # a line, or a table whose first row has the headings


def _count(weight: float) -> str:
    return f"{weight:,.2f}".rstrip("0").rstrip(".")


def _share(value: float | None) -> str:
    return "-" if value is None else f"{value:.3f}"


def errors_line(title: str, figures: Figures) -> str:
    return f"{title}: {_count(figures['errors'])} of {_count(figures['cases'])} ({figures['error_rate']:.1%})"


def _fold_blocks(figures: Figures, spread: str) -> Iterator[Block]:
    folds = f"{'stratified' if figures['stratified'] else 'unstratified'} folds"
    if figures["by"] is not None:
        folds = "later periods" if figures["in_time_order"] else "folds of whole groups"
        folds += f" by {value_text(figures['by'])}"
    yield f"Over {figures['folds']} {folds}: {spread}, mean size {figures['mean_size']:,.1f}"
    if figures["counts_divided"]:
        yield "The weights are taken as counts: each row's cases are divided among the folds"


def _index_blocks(figures: Figures) -> Iterator[Block]:
    if figures.get("psi") is not None:
        yield f"Population stability index of the score, against training: {figures['psi']:.3f}"


def _error_text(error: float) -> str:
    return quantity(error, error)


def number_line(title: str, figures: Figures) -> str:
    errors = f"RMSE {_error_text(figures['rmse'])}, MAE {_error_text(figures['mae'])}"
    return f"{title}: {errors}, on {_count(figures['cases'])} cases"


def number_blocks(title: str, figures: Figures, model: Model) -> Iterator[Block]:
    task, explained = model.number, _share(figures["deviance_explained"])
    yield number_line(title, figures)
    if "folds" in figures:
        errors = figures["fold_rmses"]
        yield from _fold_blocks(figures, f"RMSE {_error_text(min(errors))} to {_error_text(max(errors))}")
    if task.loss.quantile is not None:
        aim = f"the aim is {100 * task.loss.quantile:g}%"
        yield f"At or below their prediction: {figures['coverage']:.1%} of cases ({aim})"
        yield f"Share of the pinball loss explained: {explained}"
    else:
        yield f"Always predicting their mean: RMSE {_error_text(figures['spread'])}"
        yield f"R squared: {_share(figures['r2'])}"
        if task.loss.power:
            yield f"Share of the {task.loss.name.title()} deviance explained: {explained}"
        if task.lowest >= 0:
            yield f"Actual total over expected: {_share(figures['actual_to_expected'])}"
    yield f"Gini (1 for a perfect order): {_share(figures['gini'])}"
    yield from _index_blocks(figures)


def band_blocks(model: Model, gains: pl.DataFrame, calibration: pl.DataFrame) -> Iterator[Block]:
    task, text = model.number, measure_of(model, 0).text
    columns = [["band", *map(str, gains["band"])], ["cases", *map(whole, gains["cases"])]]
    if task.exposure is not None:
        columns.append(["exposure", *map(whole, calibration["exposure"])])
    columns.append(["predicted", *map(text, calibration["predicted"])])
    name, heading = "observed", "actual"
    if task.loss.quantile is not None:
        name, heading, text = "coverage", "at or below", percent
    ends = zip(calibration[f"{name}_low"], calibration[f"{name}_high"], strict=True)
    columns.append([heading, *map(text, calibration[name])])
    columns.append(["95% interval", *(f"{text(low)} to {text(high)}" for low, high in ends)])
    if not gains["lift"].has_nulls():
        columns.append(["lift", *map(times, gains["lift"])])
    unit = "" if task.exposure is None else f", for one unit of {plain(task.exposure.name)}"
    yield from ("", f"From the highest predictions down{unit}:")
    yield [list(row) for row in zip(*columns, strict=True)]


def brief_line(title: str, figures: Figures, model: Model) -> str:
    return (number_line if isinstance(model.task, Regression) else errors_line)(title, figures)


def full_blocks(title: str, figures: Figures, model: Model) -> Iterator[Block]:
    if isinstance(model.task, Regression):
        return number_blocks(title, figures, model)
    return figure_blocks(title, figures)


def figure_blocks(title: str, figures: Figures) -> Iterator[Block]:
    yield errors_line(title, figures)
    if "folds" in figures:
        rates, deviation = figures["fold_error_rates"], figures["error_rate_sd"]
        yield from _fold_blocks(
            figures, f"{min(rates):.1%} to {max(rates):.1%}, standard deviation {deviation:.1%}"
        )
    yield f"Always predicting the majority class: {figures['baseline_error_rate']:.1%} errors"
    yield f"Kappa: {_share(figures['kappa'])}"
    if "total_cost" in figures:
        yield f"Total cost: {_count(figures['total_cost'])}"
    yield (
        f"Log loss: {figures['log_loss']:.3f} "
        f"(always giving the classes' training shares: {figures['baseline_log_loss']:.3f})"
    )
    yield f"Brier score: {figures['brier']:.3f}"
    label = value_text(figures["pos_label"])
    if figures["gini"] is not None:
        interval = f"{_share(figures['auc_low'])} to {_share(figures['auc_high'])}"
        auc = _share((figures["gini"] + 1) / 2)
        yield f"AUC for {label}: {auc} (95% interval {interval}), Gini {_share(figures['gini'])}"
    yield f"KS for {label}: {_share(figures['ks'])}"
    yield from _index_blocks(figures)
    names = [value_text(row["label"]) for row in figures["classes"]]
    rows = [
        [name, _count(row["cases"]), *(_share(row[key]) for key in ("precision", "recall", "auc"))]
        for name, row in zip(names, figures["classes"], strict=True)
    ]
    yield from ("", [["class", "cases", "precision", "recall", "AUC"], *rows], "")
    if len(names) > _WIDEST:
        yield "The confusion matrix is too wide to print; --json and to_dict() give it."
    else:
        matrix = [[name, *map(_count, row)] for name, row in zip(names, figures["confusion"], strict=True)]
        yield [["actual \\ predicted", *names], *matrix]


def gains_blocks(label: Any, gains: pl.DataFrame, calibration: pl.DataFrame) -> Iterator[Block]:
    name = value_text(label)
    columns = [
        ["band", *map(str, gains["band"])],
        ["cases", *map(whole, gains["cases"])],
        ["positives", *map(whole, gains["positives"])],
        ["predicted", *map(percent, calibration["predicted"])],
        ["rate", *map(percent, gains["rate"])],
        ["lift", *map(times, gains["lift"])],
        ["cases so far", *map(percent, gains["cumulative_share"])],
        ["positives so far", *map(percent, gains["captured"])],
    ]
    yield from ("", f"Gains for {name}, from the likeliest cases down:")
    yield [list(row) for row in zip(*columns, strict=True)]


def stability_blocks(comparison: Comparison) -> Iterator[Block]:
    """The score, and then the columns that have moved most."""
    is_unsure = False
    for key, figures in judged(comparison):
        if comparison.periods is not None:
            yield f"{plain(comparison.periods.name)} = {'unknown' if key is None else value_text(key)}"
        columns = figures[1:].sort("psi", descending=True, maintain_order=True)
        rows = [["", "PSI", "", "unknown", "was", "new or out of range"]]
        for name, index, *shares, level in pl.concat([figures[:1], columns]).rows():
            texts = ["" if share is None else percent(share) for share in shares]
            title = "The score" if name is None else plain(name)
            rows.append([title, _share(index), "" if level == "stable" else level, *texts])
            is_unsure |= level == "too few cases"
        yield from (rows, "")
    yield f"A PSI under {STABLE} is usually taken as stable, and one over {SHIFTED} as a shift."
    if is_unsure:
        yield "Where there are too few cases, chance alone could give such an index."


def as_text(blocks: Iterable[Block]) -> str:
    return "\n".join(block if isinstance(block, str) else aligned(block) for block in blocks)


def _html_row(cells: list[str], tag: str) -> str:
    return f"<tr>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in cells)}</tr>"


def _html_block(block: Block) -> str:
    if isinstance(block, str):
        return f"<div>{escape(block) or '<br>'}</div>"
    body = "".join(_html_row(row, "td") for row in block[1:])
    return f"<table><thead>{_html_row(block[0], 'th')}</thead><tbody>{body}</tbody></table>"


def as_html(blocks: Iterable[Block]) -> str:
    return "".join(map(_html_block, blocks))
