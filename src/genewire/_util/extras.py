"""Optional dependencies, which are installed through the package's extras."""

from importlib.util import find_spec

from genewire._util.errors import GenewireError

EXTRA_BY_PACKAGE = {"numba": "trees", "pip": "benchmarks"}


def require_package(package: str, needed_by: str) -> None:
    """Raise a GenewireError with installation instructions if `package` is not installed.

    Args:
        package: A key of EXTRA_BY_PACKAGE.
        needed_by: The method or file format that uses the package, for the message.
    """
    if find_spec(package) is None:
        raise GenewireError(
            f"{needed_by} needs the package {package}. Install it with: pip install {package} "
            f'(or, in a clone of genewire: pip install ".[{EXTRA_BY_PACKAGE[package]}]")'
        )
