"""The registry of built-in methods."""

import subprocess
import sys

import pytest

from genewire._util.errors import GenewireError
from genewire.labels import METHOD_LABELS
from genewire.methods import BUILTIN_METHOD_NAMES, configure_method, get_method
from genewire.methods.registry import BUILTIN_METHODS


@pytest.mark.parametrize("name", BUILTIN_METHOD_NAMES)
def test_record_has_name_code_module_and_label(name):
    method = get_method(name)
    assert method.name == name
    assert method.code_modules == (BUILTIN_METHODS[name],)
    assert name in METHOD_LABELS


def test_loading_a_method_imports_no_other_method():
    script = "import sys, genewire.methods as methods; methods.get_method('clr'); print(*sys.modules)"
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert set(result.stdout.split()) & set(BUILTIN_METHODS.values()) == {BUILTIN_METHODS["clr"]}


def test_ensemble_configuration_is_idempotent():
    _, parameters = configure_method("consensus", {"methods": "clr,aracne"})
    assert [member["method"] for member in parameters["methods"]] == ["clr", "aracne"]
    assert configure_method("consensus", parameters)[1] == parameters


def test_nested_ensemble_is_rejected():
    with pytest.raises(GenewireError, match=r"consensus\.methods: a consensus cannot be a member"):
        configure_method("consensus", {"methods": "clr,consensus"})
