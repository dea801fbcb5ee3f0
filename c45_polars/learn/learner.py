"""What every learner is, and the steps that they share."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, fields, replace
from functools import partial
from itertools import starmap
from typing import Any, ClassVar, Generic, TypeVar

from c45_kernels.first_run import expect_interpreting
from c45_kernels.layout import NONE, Array
from c45_polars.data.class_examples import ClassExamples, read_classes
from c45_polars.data.examples import Examples, TableOptions
from c45_polars.data.recoding import portable
from c45_polars.data.sampling import sampled_rows
from c45_polars.data.schema import Attribute
from c45_polars.data.sources import Source
from c45_polars.learn.rows import InMemory, Part, Read, Rows, in_memory
from c45_polars.learn.workers import Workers
from c45_polars.model.combination import Combination
from c45_polars.model.model import Member, Model, Training
from c45_polars.model.profile import Sample
from c45_polars.model.task import Task
from c45_polars.model.tree import Tree
from c45_polars.progress import Progress, compile_notice, wanted
from c45_polars.team import Team, thread_count

Parameters = Mapping[str, Any]  # an estimator's, already checked
Fields = TypeVar("Fields")

_INTERPRETED_CELL = 3e-4  # seconds that a tree takes for each cell of the table, if nothing is compiled


def by_name(part: type[Fields], parameters: Parameters, **others: Any) -> Fields:
    """A dataclass, with those of its fields that have a parameter of the same name."""
    names = (own.name for own in fields(part))  # type: ignore[arg-type]
    return part(**{name: parameters[name] for name in names if name in parameters} | others)


def require_given(parameters: Parameters, *names: str) -> None:
    """For parameters that only some learners choose by themselves."""
    for name in names:
        if parameters[name] is None:
            raise ValueError(f"{name} must be a number for this learner, not None")


@dataclass(frozen=True, kw_only=True)
class Learner(ABC, Generic[Read]):
    """All that a fit is to do."""

    product: ClassVar[str] = "model"  # what it learns, for messages

    options: TableOptions
    random_state: int | None = 0
    n_jobs: int | None = None
    progress: bool | None = None

    @abstractmethod
    def read(self, source: Source, y: Any, sample_weight: Any) -> Read:
        """With `options`."""

    @abstractmethod
    def learn(self, examples: Read) -> Model:
        """From what `read` gives."""

    @contextmanager
    def working(self, examples: Examples, trees: int = 1) -> Iterator[Workers]:
        """Threads and a progress bar that last as long as the context, for about this many trees' work."""
        shown, cells = wanted(self.progress), len(examples.weights) * len(examples.columns)
        expect_interpreting(trees * cells * _INTERPRETED_CELL)
        threads = thread_count(self.n_jobs, cells)
        with compile_notice(shown), closing(Progress(shown)) as progress, Team(threads) as team:
            yield Workers(team, progress)


class ClassLearner(Learner[ClassExamples]):
    def read(self, source: Source, y: Any, sample_weight: Any) -> ClassExamples:
        return read_classes(source, y, sample_weight, self.options)


class RowsLearner(Learner[Read]):
    """One that needs its rows only a part at a time."""

    @abstractmethod
    def learn_from(self, rows: Rows[Part[Read]], workers: Workers) -> Model:
        """The same model, to the bit, however the rows are divided."""

    @property
    def trees(self) -> int:
        """As for `working`."""
        return 1

    def learn(self, examples: Read) -> Model:
        with self.working(examples, self.trees) as workers:
            return self.learn_from(in_memory(examples, workers.team), workers)


def _tested(member: Member) -> list[int]:
    return list(set(member.attribute.tolist()) - {NONE}) if isinstance(member, Tree) else list(member.tests())


def _sample_of_part(attributes: list[Attribute], numbers: Array, is_whole: bool, part: Part[Any]) -> Sample:
    examples, rows = part.examples, part.places_of(numbers)
    by_name = dict(zip(examples.names, examples.columns, strict=True))
    columns = {
        a.name: (
            examples.with_codes.get(a.name, by_name[a.name] if is_whole else portable(by_name[a.name])),
            by_name[a.name] if a.categories is None else None,
        )
        for a in attributes
    }
    sample, exposures = Sample.of(columns, examples.given_weights, rows), examples.outcomes.get("exposures")
    return sample if exposures is None else replace(sample, exposures=exposures[rows])


def sample_of(rows: Rows[Part[Read]], attributes: list[Attribute]) -> Sample:
    work = partial(_sample_of_part, attributes, sampled_rows(rows.count), isinstance(rows, InMemory))
    return rows.summed(work, [attribute.name for attribute in attributes])


def model_of(
    rows: Rows[Part[Read]],
    attributes: list[Attribute],
    task: Task,
    members: Sequence[Member],
    combination: Combination,
    training: Training,
    **of_sample: Any,
) -> Model:
    """`of_sample` has any fields of the `Sample` that only the learner knows."""
    examples = rows.examples
    tested = {attribute for member in members for attribute in _tested(member)}
    names = {attributes[index].source.name for index in tested}
    sample = replace(sample_of(rows, [a for a in attributes if a.name in names]), **of_sample)

    def kept(index: int, attribute: Attribute) -> Attribute:
        """The categories of an untested column, perhaps a million names, are of no use to the model."""
        if index in tested or attribute.categories is None or attribute.flag is not None:
            return attribute
        return replace(attribute, categories=attribute.categories.clear())

    return Model(
        inputs=examples.inputs,
        named=examples.named,
        attributes=list(starmap(kept, enumerate(attributes))),
        task=task,
        members=list(members),
        combination=combination,
        training=replace(
            training, identifiers=examples.identifiers, weight_name=examples.weight_name, profile=sample
        ),
    )
