"""The public functions' keywords agree with the option declarations and with the command line."""

import inspect
import re
from typing import Literal, get_args, get_origin

import numpy as np
import pytest

import genewire
from genewire.analysis.options import ANALYSIS_OPTIONS
from genewire.api.arguments import build_data_options
from genewire.cli import main
from genewire.differential.ranking.options import RANKING_DATA_OPTIONS
from genewire.preprocessing.options import ACTIVITY_OPTIONS, CONTRAST_OPTIONS, OPTIONS, DataOptions

DATA_OPTIONS_BY_FUNCTION = {
    "infer": [name for name in OPTIONS if name != "reference"],
    "analyze": list(OPTIONS),
    "activity": ACTIVITY_OPTIONS,
    "contrast": CONTRAST_OPTIONS,
    "rank_regulators": RANKING_DATA_OPTIONS,
}
FUNCTION_NAMES = [*DATA_OPTIONS_BY_FUNCTION, "score", "distance"]


def get_parameters(function_name):
    return inspect.signature(getattr(genewire, function_name)).parameters


def list_literal_values(annotation):
    if get_origin(annotation) is Literal:
        return list(get_args(annotation))
    return [value for member in get_args(annotation) for value in list_literal_values(member)]


def list_documented_arguments(function_name):
    return re.findall(r"^    (\w+): ", inspect.getdoc(getattr(genewire, function_name)), re.MULTILINE)


@pytest.mark.parametrize(("function_name", "option_names"), DATA_OPTIONS_BY_FUNCTION.items())
def test_data_options_are_keywords_with_declared_defaults_and_choices(function_name, option_names):
    parameters = get_parameters(function_name)
    assert parameters.keys() & OPTIONS.keys() == set(option_names)
    defaults = {name: parameter.default for name, parameter in parameters.items() if name != "by"}
    assert build_data_options(defaults) == DataOptions()
    for name in option_names:
        if isinstance(choices := OPTIONS[name].value_kind, tuple):
            assert list_literal_values(parameters[name].annotation) == list(choices)


@pytest.mark.parametrize("name", ANALYSIS_OPTIONS)
def test_analysis_options_are_keywords_with_declared_defaults_and_choices(name):
    parameter = get_parameters("analyze")[name]
    assert parameter.default == ANALYSIS_OPTIONS[name].default
    assert list_literal_values(parameter.annotation) == list(ANALYSIS_OPTIONS[name].choices or ())


@pytest.mark.parametrize("function_name", FUNCTION_NAMES)
def test_every_parameter_is_annotated_and_documented(function_name):
    documented_names = {*list_documented_arguments(function_name), *list_documented_arguments("infer")}
    for name, parameter in get_parameters(function_name).items():
        assert name in documented_names
        assert parameter.annotation is not parameter.empty
        assert parameter.kind is not parameter.VAR_KEYWORD or name == "parameters"


@pytest.mark.parametrize("function_name", [*DATA_OPTIONS_BY_FUNCTION, "score"])
def test_every_command_line_option_is_a_keyword(function_name):
    option_names = {option.name for option in main.commands[function_name.replace("_", "-")].params}
    command_line_only = {"expression", "edges", "quiet", "profile", "as_json", "top"}
    assert option_names - command_line_only <= get_parameters(function_name).keys()


@pytest.mark.parametrize(
    ("name", "value"),
    [("drop", "MYC"), ("layer", "raw"), ("counts", "keep"), ("trend", "yes"), ("replicate", np.arange(3))],
)
def test_option_of_expression_data_is_rejected_with_gene_statistics(name, value):
    with pytest.raises(genewire.GenewireError, match=f"cannot be combined with --{name}$"):
        genewire.rank_regulators(signature=["MYC", "JUN"], **{name: value})


def test_method_parameters_equal_keywords_and_may_not_repeat_them():
    values = np.random.default_rng(0).normal(size=(30, 4))
    assert genewire.infer(values, "aracne", method_parameters={"eps": 0.1}).parameters["eps"] == 0.1
    with pytest.raises(genewire.GenewireError, match="eps is both a keyword and in method_parameters"):
        genewire.infer(values, "aracne", method_parameters={"eps": 0.1}, eps=0.2)
