"""The registries of topologies and simulators. Each is imported on demand from the module of its name."""

from importlib import import_module

from genewire._util.errors import GenewireError
from genewire.parameters import format_unknown_name
from genewire.simulate.base import Simulator, Topology

TOPOLOGIES = ("barabasi", "erdos_renyi", "modular")
SIMULATORS = ("slc", "ges", "time_course")


def get_topology(name: str) -> Topology:
    """Return the topology called `name`, or raise a GenewireError that lists `TOPOLOGIES`."""
    if name not in TOPOLOGIES:
        raise GenewireError(format_unknown_name("topology", name, TOPOLOGIES))
    return import_module(f"{__name__}.{name}").TOPOLOGY


def get_simulator(name: str) -> Simulator:
    """Return the simulator called `name`, or raise a GenewireError that lists `SIMULATORS`."""
    if name not in SIMULATORS:
        raise GenewireError(format_unknown_name("simulator", name, SIMULATORS))
    return import_module(f"{__name__}.{name}").SIMULATOR
