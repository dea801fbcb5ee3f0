"""A tree as a plain nested CASE: what a database needs just to find each row's leaf, with no blending."""

from typing import Any


def _test(model: Any, condition: Any) -> str:
    attribute = model.attributes[condition.attribute]
    column = f'"{attribute.name}"'
    if condition.op in ("<=", ">"):
        return f"{column} {condition.op.value} {condition.threshold}"
    if condition.op in ("is known", "is unknown"):
        return f"{column} IS NOT NULL" if condition.op == "is known" else f"{column} IS NULL"
    values = ", ".join(f"'{attribute.values[code - 1]}'" for code in condition.codes)
    return f"{column} {condition.op.value} ({values})"


def plain_case(estimator: Any, table: str) -> str:
    """For a table of numbers and of text without quotes."""
    model = estimator.model_
    (tree,) = model.members

    def below(node: int) -> str:
        if not tree.children(node):
            return str(node)
        whens = (f"WHEN {_test(model, tree.condition(own))} THEN {below(own)}" for own in tree.branches(node))
        return f"CASE {' '.join(whens)} END"

    return f"SELECT *, {below(0)} AS leaf FROM {table}"
