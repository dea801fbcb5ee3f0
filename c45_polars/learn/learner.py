"""What every learner is, and the steps that they share."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, fields, replace
from typing import Any, TypeVar

import numpy as np

from c45_kernels.first_run import expect_interpreting
from c45_polars.data.examples import Examples, TableOptions
from c45_polars.data.schema import Attribute
from c45_polars.learn.workers import Workers
from c45_polars.model.combination import Combination
from c45_polars.model.model import Member, Model, Training
from c45_polars.model.task import Task
from c45_polars.model.tree import Tree
from c45_polars.progress import Progress, compile_notice, wanted
from c45_polars.team import Team, thread_count

Parameters = Mapping[str, Any]  # an estimator's, already checked
Part = TypeVar("Part")

_INTERPRETED_CELL = 3e-4  # seconds that a tree takes for each cell of the table, if nothing is compiled


def by_name(part: type[Part], parameters: Parameters, **others: Any) -> Part:
    """A dataclass, with those of its fields that have a parameter of the same name."""
    names = (own.name for own in fields(part))  # type: ignore[arg-type]
    return part(**{name: parameters[name] for name in names if name in parameters} | others)


def require_given(parameters: Parameters, *names: str) -> None:
    """For parameters that only some learners choose by themselves."""
    for name in names:
        if parameters[name] is None:
            raise ValueError(f"{name} must be a number for this learner, not None")


@dataclass(frozen=True, kw_only=True)
class Learner(ABC):
    """All that a fit is to do."""

    options: TableOptions
    random_state: int | None = 0
    n_jobs: int | None = None
    progress: bool | None = None

    @abstractmethod
    def learn(self, examples: Examples) -> Model:
        """From examples that were read with `options`."""

    @contextmanager
    def working(self, examples: Examples, trees: int = 1) -> Iterator[Workers]:
        """Threads and a progress bar that last as long as the context, for about this many trees' work."""
        shown, cells = wanted(self.progress), len(examples.weights) * len(examples.columns)
        expect_interpreting(trees * cells * _INTERPRETED_CELL)
        threads = thread_count(self.n_jobs, cells)
        with compile_notice(shown), closing(Progress(shown)) as progress, Team(threads) as team:
            yield Workers(team, progress)


def _tested(member: Member) -> list[int]:
    return np.unique(member.attribute).tolist() if isinstance(member, Tree) else list(member.tests())


def model_of(
    examples: Examples,
    attributes: list[Attribute],
    task: Task,
    members: Sequence[Member],
    combination: Combination,
    training: Training,
) -> Model:
    """The categories of an untested attribute, perhaps a million names, are of no use to the model."""
    tested = {attribute for member in members for attribute in _tested(member)}
    return Model(
        inputs=examples.inputs,
        named=examples.named,
        attributes=[
            a if index in tested or a.categories is None else replace(a, categories=a.categories.clear())
            for index, a in enumerate(attributes)
        ],
        task=task,
        members=list(members),
        combination=combination,
        training=replace(training, identifiers=examples.identifiers, weight_name=examples.weight_name),
    )
