"""The manual as a site: uv run --group docs sphinx-build -c docs . site

The source is the whole clone, so that the same relative links work here and in a code browser.
"""

import re
import shutil
from pathlib import Path

from pygments.lexers import PythonLexer

import genewire

project = "genewire"
release = genewire.__version__

extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
root_doc = "README"
APPENDICES = ("docs/reproduction/", "resources/", "src/", "tests/reference/")  # linked, but not in the menu
include_patterns = [
    "README.md",
    "CHANGELOG.md",
    *(f"{directory}**.md" for directory in ("docs/", "config/", *APPENDICES)),
]
exclude_patterns = [".*", "downloads", "results"]
myst_heading_anchors = 4
default_role = "literal"  # as backticks are in Markdown
autodoc_member_order = "bysource"
autodoc_typehints = "none"

highlight_language = "text"  # for formulas; code blocks name their language
smartquotes = False  # they would turn --option into a dash
html_theme = "furo"
html_show_copyright = False


def format_toctree(*lines):
    return "\n".join(["", "```{toctree}", ":hidden:", *lines, "```"])


def add_menu(app, page, source):
    """The README's table of pages is the site's menu. A page that it lacks fails the build."""
    if page == root_doc:
        for caption, links in re.findall(r"^\| (.*) \| (\[.*) \|$", source[0], re.MULTILINE):
            source[0] += format_toctree(f":caption: {caption}", *re.findall(r"\]\((.*?)\.md\)", links))
    elif page == "docs/methods/README":
        source[0] += format_toctree(":glob:", "*")
    elif page.startswith(APPENDICES):
        source[0] = "---\norphan: true\n---\n" + source[0]


def link_pages(app, kind, name, member, options, lines):
    lines[:] = [re.sub(r"docs/([\w/-]+)\.md", r":doc:`/docs/\1`", line) for line in lines]


def format_module_docstring(app, kind, name, member, options, lines):
    """Title a module's docstring with its name, and make its indented formulas literal blocks."""
    if kind == "module":
        text = re.sub(r"\n\n( *)(?= {4}\S)", r"\n\n\1::\n\n\1", "\n".join(lines))
        lines[:] = [f".. rubric:: {name}", "", *text.splitlines(), ""]


def add_index(app, error):
    if error is None:
        shutil.copy(Path(app.outdir, f"{root_doc}.html"), Path(app.outdir, "index.html"))


def setup(app):
    app.add_lexer("snakemake", PythonLexer)
    app.connect("source-read", add_menu)
    app.connect("autodoc-process-docstring", link_pages)
    app.connect("autodoc-process-docstring", format_module_docstring)
    app.connect("build-finished", add_index)
