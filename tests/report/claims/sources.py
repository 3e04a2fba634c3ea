"""Find the data-dependent wording in the reports' Python modules, Jinja templates and scripts."""

import ast
import html
import re
from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

from jinja2 import Environment, nodes
from pygments.lexers import JavascriptLexer
from pygments.token import String

import genewire.report

REPORT_DIRECTORY = Path(genewire.report.__file__).parent
# These modules have axis labels, headings and error messages, and no sentences on a run.
MODULES_WITHOUT_CLAIMS = ("plots", "output_directory", "ranking", "ranking_anndata", "study_tables")
NGRAM_LENGTH = 3  # a text of fewer words is grammar, such as "each have"
BREAK = "\0"  # stands for an interpolated value
CONDITIONAL_NODES = (ast.If, ast.IfExp, ast.For, ast.ListComp, ast.GeneratorExp, ast.DictComp)


class Wording(NamedTuple):
    """Text that a report shows as a whole or not at all: a string, or a branch of a template."""

    location: str
    text: str


def list_ngrams(text):
    """Return the sequences of NGRAM_LENGTH consecutive words in `text` that span no BREAK or tag."""
    parts = re.split(f"<[^>]*>|{BREAK}", text)
    word_lists = (re.findall(r"[^\W\d]+", part.lower()) for part in parts)
    return {
        tuple(words[index : index + NGRAM_LENGTH])
        for words in word_lists
        for index in range(len(words) - NGRAM_LENGTH + 1)
    }


def find_uncovered(wordings, phrases):
    """Return the `wordings` of which `phrases` quote nothing that sets them apart from the others."""
    ngram_counts = Counter(ngram for wording in wordings for ngram in list_ngrams(wording.text))
    quoted_ngrams = set().union(*map(list_ngrams, phrases))
    uncovered = []
    for wording in wordings:
        ngrams = list_ngrams(wording.text)
        min_count = min((ngram_counts[ngram] for ngram in ngrams), default=0)
        if ngrams and not any(ngram_counts[ngram] == min_count for ngram in ngrams & quoted_ngrams):
            uncovered.append(wording)
    return uncovered


def find_wordings():
    """Return the data-dependent wordings of all reports."""
    finders = {".py": find_python_wordings, ".html": find_template_wordings, ".js": find_script_wordings}
    paths = [*REPORT_DIRECTORY.glob("*.py"), *REPORT_DIRECTORY.glob("templates/*")]
    return [
        Wording(f"{path.name}:{line_number}", text)
        for path in sorted(paths)
        if path.suffix in finders and path.name.removesuffix(".py") not in MODULES_WITHOUT_CLAIMS
        for line_number, text in finders[path.suffix](path.read_text(encoding="utf-8"))
    ]


def find_python_wordings(source):
    """Yield the line and text of each f-string, and of each string that is used only under a condition."""

    def visit(node, is_conditional):
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):  # a docstring
            return
        if isinstance(node, ast.Constant) and " " in str(node.value) and is_conditional:
            yield node.lineno, re.sub(r"{.*?}", BREAK, node.value)
        children = list(ast.iter_child_nodes(node))
        if isinstance(node, ast.JoinedStr):
            yield (
                node.lineno,
                "".join(part.value if isinstance(part, ast.Constant) else BREAK for part in children),
            )
            children = [part for part in children if not isinstance(part, ast.Constant)]
        # A module's constant dictionary holds alternatives.
        is_lookup_table = (
            isinstance(node, ast.Assign) and not node.col_offset and isinstance(node.value, ast.Dict)
        )
        is_conditional |= is_lookup_table or isinstance(node, CONDITIONAL_NODES)
        for child in children:
            yield from visit(child, is_conditional)
            # The statements after an early return are conditional too.
            is_conditional |= isinstance(child, ast.If) and isinstance(child.body[-1], ast.Return)

    return visit(ast.parse(source), is_conditional=False)


def find_template_wordings(source):
    """Return the first line and the text of each branch of an `if` statement or expression."""
    parts_by_branch = defaultdict(list)

    def visit(node, branch):
        if isinstance(node, nodes.TemplateData) and branch:
            parts_by_branch[branch].append(html.unescape(node.data))
        elif isinstance(node, nodes.Const) and branch and " " in str(node.value):
            parts_by_branch[branch].append(node.value)
        for field, _ in node.iter_fields():
            is_branch = isinstance(node, nodes.If | nodes.CondExpr) and field != "test"
            for child in node.iter_child_nodes(only=[field]):
                visit(child, (node.lineno, id(node), field) if is_branch else branch)

    visit(Environment().parse(source), None)
    return [(branch[0], BREAK.join(parts)) for branch, parts in parts_by_branch.items()]


def find_script_wordings(source):
    """Yield the line and text of each string in a function whose name begins with describe or explain."""
    for function in re.finditer(r"^function (describe|explain)\w+\(.*?^}", source, re.MULTILINE | re.DOTALL):
        parts_by_line = defaultdict(list)
        for offset, token_type, text in JavascriptLexer().get_tokens_unprocessed(function.group()):
            line_number = source.count("\n", 0, function.start() + offset) + 1
            if token_type is String.Double:
                yield line_number, text
            elif token_type in (String.Backtick, String.Interpol):
                parts_by_line[line_number].append(text if token_type is String.Backtick else BREAK)
        yield from ((line_number, "".join(parts)) for line_number, parts in parts_by_line.items())
