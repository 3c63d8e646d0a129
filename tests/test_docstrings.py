"""The docstrings are the manual, so numpydoc validates them. Their examples run as doctests."""

import inspect
import pkgutil

import pytest
from numpydoc.docscrape import NumpyDocString
from numpydoc.validate import validate

import fairlearnkit
import fairlearnkit.teaching

# Public, as docs/api.md and the lessons use them, though no `__all__` lists them.
TOOLS = [
    "privacy.audit.audit_privacy",
    "privacy.laplace.laplace_mechanism",
    "privacy.mechanisms.Mechanism",
    "privacy.membership.membership_score",
    "privacy.type_ii.type_ii_bound",
    "teaching.frontier.plot_frontier",
    "teaching.own_file.open_project",
]
# What a public function returns. Its example stands with that function.
RESULTS = [
    "datasets.dataset.Dataset",
    "datasets.dataset.Tasks",
    "datasets.genotypes.Study",
    "fairness.report.FairnessReport",
    "privacy.audit.Audit",
    "privacy.multiple.testing.MultipleResult",
    "privacy.optimal.BestTest",
    "privacy.response.Proportion",
    "privacy.statistic.Chi2Result",
    "privacy.testing.PrivateResult",
    "privacy.type_ii.TypeIIBound",
]
# A summary may start on the first line, and needs no second paragraph and no "See Also".
OPTIONAL = {"GL01", "ES01", "SA01"}
NO_EXAMPLE, NO_PARAMETERS = "EX01", "PR01"
# These implement nobody's method, and so cite nobody.
NO_PAPER = {"InfeasibleError", "decision_probability", "frontier", "scorer", "FairClassifier"}
NO_PAPER |= {"contingency_table", "from_frame", "load_table", "make_case_control"}
NO_PAPER |= {"make_population"}


def path(thing):
    return f"{thing.__module__}.{thing.__qualname__}"


def exported():
    for package in fairlearnkit, fairlearnkit.datasets, fairlearnkit.teaching:
        for name in package.__all__:
            thing = getattr(package, name)
            if inspect.isclass(thing) or inspect.isfunction(thing):
                yield thing
            elif type(thing).__module__.startswith("fairlearnkit"):
                yield type(thing)


def resolved(names):
    return [pkgutil.resolve_name(f"fairlearnkit.{name}") for name in names]


def methods(classes):
    """Our own public methods, inherited ones too."""
    members = [inspect.getmembers(cls, inspect.isfunction) for cls in classes]
    public = [method for found in members for name, method in found if not name.startswith("_")]
    return sorted({path(m) for m in public if m.__module__.startswith("fairlearnkit")})


PUBLIC = [*exported(), *resolved(TOOLS)]


def faults(name, *waived):
    return [fault for fault in validate(name)["errors"] if fault[0] not in {*OPTIONAL, *waived}]


@pytest.mark.parametrize("name", [*map(path, PUBLIC)])
def test_a_public_name_has_a_whole_docstring(name):
    assert faults(name) == []


@pytest.mark.parametrize("name", [*map(path, resolved(RESULTS))])
def test_a_result_describes_its_attributes(name):
    assert faults(name, NO_EXAMPLE, NO_PARAMETERS) == []
    result = pkgutil.resolve_name(name)
    described = NumpyDocString(inspect.getdoc(result))["Attributes"]
    names = {name for attribute in described for name in attribute.name.split(", ")}
    assert names and names >= {n for n in inspect.get_annotations(result) if n[0] != "_"}


@pytest.mark.parametrize("name", methods(filter(inspect.isclass, PUBLIC + resolved(RESULTS))))
def test_a_public_method_has_a_whole_docstring(name):
    assert faults(name, NO_EXAMPLE) == []


@pytest.mark.parametrize("name", [path(t) for t in PUBLIC if "teaching" not in t.__module__])
def test_a_method_names_its_paper_and_its_refusals(name):
    thing = pkgutil.resolve_name(name)
    sections = NumpyDocString(inspect.getdoc(thing))
    assert sections["References"] or thing.__name__ in NO_PAPER
    if inspect.isfunction(thing) and inspect.signature(thing).parameters:
        assert sections["Raises"]
