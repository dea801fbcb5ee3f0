"""Whatever is public has a numpydoc docstring, with each parameter and an example that runs."""

import doctest
import inspect
import re

import pytest

import c45_polars
from c45_polars.estimators.loading import LEARNERS

pytestmark = pytest.mark.quick


def public_objects():
    found = {name: getattr(c45_polars, name) for name in c45_polars.__all__}
    for estimator in LEARNERS.values():
        for owner in estimator.__mro__:
            for name, member in vars(owner).items():
                function = member.fget if isinstance(member, property) else member
                if not name.startswith("_") and getattr(function, "__module__", "").startswith("c45_polars"):
                    found[f"{owner.__name__}.{name}"] = function
    return found


PUBLIC = public_objects()


def documented_parameters(documented):
    """{name: (type and default, description)}, in the docstring's order."""
    section = re.search(r"^Parameters\n-+\n(.*?)\n\n", inspect.getdoc(documented), re.DOTALL | re.MULTILINE)
    if section is None:
        return {}
    entries = re.findall(r"^\**(\w+)(.*)((?:\n    .+)+)", section[1], re.MULTILINE)
    return {name: (heading, description) for name, heading, description in entries}


@pytest.mark.parametrize("name", PUBLIC)
def test_each_parameter_is_described_with_its_default(name):
    documented = documented_parameters(PUBLIC[name])
    arguments = [each for each in inspect.signature(PUBLIC[name]).parameters.values() if each.name != "self"]
    assert list(documented) == [argument.name for argument in arguments]
    for argument in arguments:
        if argument.default is not argument.empty:
            heading, _ = documented[argument.name]
            assert heading.endswith(f"default={argument.default!r}".replace("'", '"'))


@pytest.mark.parametrize("name", PUBLIC)
def test_the_example_runs(name):
    example = doctest.DocTestParser().get_doctest(inspect.getdoc(PUBLIC[name]), {}, name, None, 0)
    results = doctest.DocTestRunner(verbose=False).run(example)
    assert results.attempted > 0
    assert results.failed == 0
