"""The paths of the Snakemake workflow, which is inside an installed package or at the top of a checkout."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parents[1]
ROOT = PACKAGE / "_workflow" if (PACKAGE / "_workflow").is_dir() else PACKAGE.parent.parent
RESOURCES = ROOT / "resources"
CONFIG_PATH = Path("config/config.yaml")  # relative to ROOT for the defaults, or to a working directory


def snakefile() -> str:
    """Return the path of genewire's Snakefile, for `module` or `include` in another Snakefile."""
    return str(ROOT / "Snakefile")
