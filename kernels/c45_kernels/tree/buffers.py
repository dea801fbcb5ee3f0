"""The working arrays of growing and pruning. Python allocates them; kernels never do."""

from typing import NamedTuple

from c45_kernels.layout import Array, record

# The node being scored.
SUMMARY = record(
    start="i8",  # of its cases on the stack
    end="i8",
    weight="f8",
    classes="i8",  # that are present
    unit_weights="?",  # every case weighs 1
    slot="i8",  # of `Tally.kept`, for its count tables; NONE if they are not worth keeping
    inherited="?",  # they are there already
    least_kept="i8",  # cases at a node whose count tables are worth keeping
    skipped_share="f8",  # of the attributes
    seed="u8",
    offers="i8",  # that are in use
    hidden_cuts="i8",  # allowed cuts that its lists do not show, where their values stand for ranges
    average_gain="f8",  # once the choice is made; NaN if there was nothing to average
)

# One branch of a divided node. Branch 0 holds the cases that are spread over all the others.
BRANCH = record(
    outcome="i4",
    child="i4",
    count="i8",
    start="i8",  # of its cases, once they are in branch order
    target="i8",  # growing: where its child's cases go on the stack, or NONE
    weight="f8",
)


class Cases(NamedTuple):
    """A stack of weighted cases. Each waiting node owns a stretch of it."""

    rows: Array  # uint32
    weights: Array  # float64

    def only(self, chosen: Array) -> "Cases":
        return Cases(self.rows[chosen], self.weights[chosen])


class Tally(NamedTuple):
    """The node being scored. Its classes are numbered afresh, leaving out the absent ones."""

    summary: Array  # SUMMARY [1]
    classes: Array  # uint16 [cases]
    local: Array  # uint16 [classes]: a class's number at this node
    totals: Array  # float64 [classes]: weights by that number
    offers: Array  # OFFER [columns]: by column, or in the order in which attributes were drawn
    groupings: Array  # int32 [categories, 2]: (code, outcome) pairs of the offers that have groups
    kept: Array  # int32 [slots, cells]: see `tree.kept_tables`


class KnownCases(NamedTuple):
    """The cases of a node whose value of one attribute is known. Its tests are scored from these."""

    entries: Array  # uint32: the known part of the attribute's list
    classes: Array  # uint16, by the case that an entry names
    weights: Array  # float64, likewise
    unit_weights: bool  # every case weighs 1
    totals: Array  # float64 [classes at the node]: their class weights
    weight: float
    node_weight: float  # with the cases whose value is unknown


class CutScratch(NamedTuple):
    """For the search for the best cut. `tree.cuts` explains the terms."""

    left: Array  # float64 [classes]: the class weights L on the left of a cut
    terms: Array  # float64 [classes]: h of each
    slopes: Array  # float64 [classes]: what a unit of each class adds to the floor
    ends: Array  # float64: class weights and costs at the ends of blocks


class GroupScratch(NamedTuple):
    """For merging categories into groups."""

    groups: Array  # GROUP [most groups]
    table: Array  # float64 [most groups, classes]: their class weights
    pairs: Array  # float64 [most groups, most groups, 2]: what merging two would change


class Scratch(NamedTuple):
    """What one thread needs to score attributes and divide lists."""

    table: Array  # float64 [cells]: a panel's count tables; all zero between uses
    occupied: Array  # uint64 [cells / 64 + 64]: a bit for each cell in use
    entries: Array  # uint32 [cells]: a count table as a list, whose cases are its cells
    classes: Array  # uint16 [cells]
    weights: Array  # float64 [cells]
    cells: Array  # int32 [cells]
    known: Array  # float64 [classes]: for `KnownCases.totals`
    category: Array  # float64 [classes]: the class weights of one category; all zero between uses
    cuts: CutScratch
    grouping: GroupScratch | None  # without it, the search for groups is not compiled
    cursors: Array  # int64 [branches, 2]
    spare: Array  # uint32 [cases]: a copy of a list
    owners: Array  # uint32 [cases]: the branch of each of its entries
    keys: Array  # int64 [2, cases]: for sorting a list
    buckets: Array  # uint32 [digits]
    deck: Array  # int32 [attributes]: to draw from; 0, 1, 2, ... between uses


class Division(NamedTuple):
    """A node's cases, divided by its test."""

    branches: Array  # BRANCH
    branch_of_outcome: Array  # int32; all zero between uses
    outcome_of_code: Array  # int32; all zero between uses
    position: Array  # uint32 [cases]: each case's place in `rows`
    rows: Array  # uint32 [cases]: in branch order, those to be spread last
    weights: Array  # float64 [cases]
    branch_of_case: Array  # uint32 [cases]
    classes: Array  # uint16 [cases]
    spread: Array  # float64 [classes]: class weights of those to be spread
    counts: Array  # float64 [classes]: of one branch
