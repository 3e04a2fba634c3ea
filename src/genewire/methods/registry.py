"""The list of built-in methods, and the loading of their records."""

from dataclasses import replace
from importlib import import_module

from genewire.methods.base import Method

# Each method's name, and the module that defines its `METHOD` record. The module is imported on first use,
# so a job neither loads nor hashes the code of other methods. The workflow's code fingerprints exclude this
# statement, so that a new entry reruns nothing.
BUILTIN_METHODS = {
    "regnann": "genewire.methods.regnann",
    "aracne": "genewire.methods.aracne",
    "clr": "genewire.methods.clr",
    "mrnet": "genewire.methods.mrnet",
    "keller": "genewire.methods.keller",
    "reveal": "genewire.methods.reveal",
    "fuzzy_reveal": "genewire.methods.fuzzy_reveal",
    "correlation": "genewire.methods.correlation",
    "partial_correlation": "genewire.methods.partial_correlation",
    "weave": "genewire.methods.weave",
    "genie3": "genewire.methods.genie3",
    "grnboost2": "genewire.methods.grnboost2",
    "consensus": "genewire.methods.consensus",
}


def load_builtin_method(name: str) -> Method:
    """Return the record of the method `name`, a key of BUILTIN_METHODS, with its name and code module."""
    module_name = BUILTIN_METHODS[name]
    return replace(import_module(module_name).METHOD, name=name, code_modules=(module_name,))
