import pytest
from organism_mirror import organism_mirror  # noqa: F401  # a fixture

from genewire._util.garbage_collection import reduce_garbage_collection


def pytest_configure():
    reduce_garbage_collection()  # the default spends a tenth of the time traversing the imported modules


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.name == "test_slurm.py":
            item.add_marker(pytest.mark.external)
        if item.path.parent.name == "workflow" or item.get_closest_marker("external"):
            item.add_marker(pytest.mark.slow)
    # Files with slow tests run first, so that the workers finish at about the same time.
    slow_paths = {item.path for item in items if item.get_closest_marker("slow")}
    items.sort(key=lambda item: item.path not in slow_paths)


def pytest_make_parametrize_id(val, argname):
    """Name a bytes parameter by its argument. Compressed bytes hold a timestamp, which differs by worker."""
    return argname if isinstance(val, bytes) else None
