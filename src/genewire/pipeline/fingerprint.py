"""Hash the code behind a job, so that an edit reruns the jobs that it can affect, and no others."""

import ast
import hashlib
import sys
import time
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from genewire._util.errors import GenewireError
from genewire._util.files import write_text_atomically
from genewire.core import note_templates
from genewire.pipeline.digests import CACHE_DIRECTORY
from genewire.pipeline.location import PACKAGE

# These assignments only list modules that are loaded on demand. They are not hashed, so that a new entry
# reruns nothing. A job names the modules that it loads in `Job.modules`.
REGISTRY_NAMES = {"BUILTIN_METHODS", "TOPOLOGIES", "SIMULATORS", "FIGURES", "TABLES"}
# Imports of these modules are not followed, so that they count only for jobs that run a plug-in.
PLUGIN_RUNTIME_MODULES = ("genewire.methods.plugins.running", "genewire.methods.plugins.calling")
# The wording of notes changes no result. The jobs that write reports list that module among their files.
UNFOLLOWED_IMPORTS = (*PLUGIN_RUNTIME_MODULES, note_templates.__name__)
PARSER_SOURCE = Path(__file__).read_bytes()  # part of each cache key, since it determines the digests
FILE_CLOCK_RESOLUTION_SECONDS = 0.1
# A time before any source file was hashed, even by a file system's coarse clock.
IMPORT_TIME = time.time() - FILE_CLOCK_RESOLUTION_SECONDS


class CodeFingerprint(NamedTuple):
    """The digest of a script, of `modules`, and of every genewire module that they import."""

    script: str = ""
    modules: Sequence[str] = ()
    digest: str = ""
    hashed_after: float = IMPORT_TIME

    @classmethod
    def from_script(cls, script: str | Path, modules: Sequence[str] = ()) -> "CodeFingerprint":
        """Hash the syntax trees of the code, so that comments, docstrings and layout do not count."""
        return cls(str(script), modules, _compute_code_digest(Path(script), tuple(modules)))

    def check_unchanged(self) -> None:
        """Raise a GenewireError if the code that this process has loaded no longer has this digest.

        Hashing takes longer than most jobs, so it is skipped unless a file's change time is recent.
        """
        loaded_paths = [
            module.__file__
            for name, module in sys.modules.items()
            if name.startswith("genewire.") and module.__file__
        ]
        last_change_time = max(Path(path).stat().st_ctime for path in [self.script, *loaded_paths])
        if last_change_time <= self.hashed_after:
            return
        if self.digest != self.from_script(self.script, self.modules).digest:
            raise GenewireError("genewire's code was changed during the run; run again")


@cache
def _compute_code_digest(script: Path, modules: tuple[str, ...]) -> str:
    """Return one digest of `script`, `modules`, and their transitive imports from genewire."""
    pending_paths = [script, *(path for module in modules for path in _find_source_files(module))]
    digests: dict[Path, str] = {}
    while pending_paths:
        path = pending_paths.pop()
        if path not in digests:
            digests[path], imported_paths = _hash_source_file(path)
            pending_paths += imported_paths
    return hashlib.sha256("".join(sorted(digests.values())).encode()).hexdigest()[:16]


@cache
def _find_source_files(module: str) -> list[Path]:
    """Return the files that importing `module` executes: its own, and those of its parent subpackages."""
    top_level_package, *components = module.split(".")
    if top_level_package != "genewire" or not components:
        return []
    stem = PACKAGE.joinpath(*components)
    paths = [path for path in (stem.with_suffix(".py"), stem / "__init__.py") if path.is_file()]
    parent_package = module.rpartition(".")[0]
    return paths + _find_source_files(parent_package)


@cache
def _hash_source_file(path: Path) -> tuple[str, list[Path]]:
    """Return the digest of a file's syntax tree, and the genewire files that it imports.

    Parsing all files would add a second to every start, so the result is cached by the file's content.
    """
    source = path.read_bytes()
    cache_path = CACHE_DIRECTORY / "sources" / hashlib.sha256(PARSER_SOURCE + source).hexdigest()[:32]
    if not cache_path.exists():
        write_text_atomically(cache_path, "\n".join(_parse_source(source)))
    digest, *modules = cache_path.read_text().splitlines()
    return digest, [imported_path for module in modules for imported_path in _find_source_files(module)]


def _parse_source(source: bytes) -> list[str]:
    """Return the digest of the syntax tree of `source`, followed by the names of the modules it imports."""
    tree = ast.parse(source)
    tree.body = [statement for statement in tree.body if not _is_registry(statement)]
    modules = [name for name in _iterate_imported_names(tree) if not name.startswith(UNFOLLOWED_IMPORTS)]
    return [hashlib.sha256(_serialize_tree(tree).encode()).hexdigest(), *modules]


def _is_registry(statement: ast.stmt) -> bool:
    match statement:
        case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
            return name in REGISTRY_NAMES
    return False


def _iterate_imported_names(tree: ast.AST) -> Iterator[str]:
    """Yield every dotted name that may be an imported module. ruff forbids relative imports."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            yield node.module
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def _serialize_tree(node: object) -> str:
    """Return `ast.dump` without docstrings and empty fields, which differ between Python versions."""
    if isinstance(node, list):
        return f"[{','.join(_serialize_tree(item) for item in node if not _is_docstring(item))}]"
    if not isinstance(node, ast.AST):
        return repr(node)
    fields = [(name, _serialize_tree(value)) for name, value in ast.iter_fields(node)]
    nonempty_fields = [f"{name}={text}" for name, text in fields if text not in ("None", "[]")]
    return f"{type(node).__name__}({','.join(nonempty_fields)})"


def _is_docstring(node: object) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
