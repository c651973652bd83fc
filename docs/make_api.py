"""Writes docs/api.md from the public docstrings. Run it after you change one of them."""

import ast
import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from textwrap import dedent

Definition = ast.FunctionDef | ast.ClassDef
PAGE = Path(__file__).with_name("api.md")
SOURCE = Path(__file__).parents[1] / "src"
SECTIONS = {
    "Train": "sweep run ablate importance load_dataset TrainingData",
    "Read results": "compare load_run Run write_report",
    "Choose champions": "promote rollback models model_card",
    "Use a model": "predict Prediction evaluate Assessment load_model LoadedModel StoredModel "
    "export",
    "Work with variants": "fetch_data annotate reproduce cohort_odds_ratios cohort_survival",
    "Write a study": "Study Dataset Comparator Transformer Evaluation Request Batch Config "
    "Grouping Settings",
    "Catch errors": "CbexpError ConfigError InputError DataUnavailableError ModelError StoreError "
    "WriteError",
}
INTRODUCTION = """\
# Python API

<!-- Written by `python docs/make_api.py`. Edit the docstrings, not this page. -->

This page lists every public name of `import cbexp`. [Notebooks](notebook.md) shows how they work
together, and the [glossary](glossary.md) defines words such as sweep, grouping and champion."""


def parse(path: Path) -> ast.Module:
    return ast.parse(path.read_bytes())


def public_definitions() -> Iterator[Definition]:
    for line in parse(SOURCE / "cbexp" / "__init__.pyi").body:
        if isinstance(line, ast.ImportFrom):
            module = parse(SOURCE / f"{line.module.replace('.', '/')}.py").body
            constants = {
                ast.unparse(node.targets[0]): node.value
                for node in module
                if isinstance(node, ast.Assign)
            }
            (found,) = (node for node in module if getattr(node, "name", "") == line.names[0].name)
            if isinstance(found, ast.FunctionDef):
                defaults = found.args.defaults
                defaults[:] = [constants.get(ast.unparse(each), each) for each in defaults]
            yield found


def signature(name: str, function: ast.FunctionDef) -> str:
    """Without the types, whose aliases would mean nothing to a reader of this page."""
    for node in ast.walk(function.args):
        if isinstance(node, ast.arg):
            node.annotation = None
    return f"{name}({re.sub(r'^(self|cls)(, |$)', '', ast.unparse(function.args))})"


def paragraphs(docstring: str) -> Iterator[str]:
    """A Google-style docstring as Markdown."""
    text, *sections = re.split(r"^(Args|Attributes|Returns|Example):\n", docstring, flags=re.M)
    yield text.strip()
    for title, indented in zip(sections[::2], sections[1::2], strict=True):
        body = dedent(indented).strip()
        if title == "Example":
            words, prompt, code = body.partition(">>>")
            yield f"{words}```pycon\n{prompt}{code}\n```"
        elif title == "Returns":
            yield f"**Returns.** {body}"
        else:
            entries = [entry.split(": ", 1) for entry in re.split(r"\n(?=\S)", body)]
            yield table("Argument" if title == "Args" else "Attribute", entries)


def table(title: str, entries: list[list[str]]) -> str:
    rows = [f"| `{name}` | {' '.join(meaning.split())} |" for name, meaning in entries]
    return "\n".join([f"| {title} | Meaning |", "| --- | --- |", *rows])


def members(definition: ast.ClassDef) -> Iterator[list[str]]:
    """The name and docstring of each documented public attribute, property and method."""
    for before, node in pairwise(definition.body):
        if isinstance(before, ast.AnnAssign) and isinstance(node, ast.Expr):
            yield [ast.unparse(before.target), ast.literal_eval(node.value)]
        elif isinstance(node, ast.FunctionDef) and not node.name.startswith("_"):
            is_property = any("property" in ast.unparse(each) for each in node.decorator_list)
            if docstring := ast.get_docstring(node):
                meaning = re.sub(r"^    (\w+):", r"`\1`:", docstring, flags=re.M)
                name = node.name if is_property else signature(node.name, node)
                yield [name, meaning.replace("Args:", "")]


def heading(definition: Definition) -> str:
    """The word "class" keeps the anchors of `run` and `Run` apart."""
    return f"class {definition.name}" if isinstance(definition, ast.ClassDef) else definition.name


def link(definition: Definition) -> str:
    return f"[`{definition.name}`](#{heading(definition).lower().replace(' ', '-')})"


def entry(definition: Definition) -> Iterator[str]:
    yield f"### {heading(definition)}"
    *description, example = paragraphs(ast.get_docstring(definition))
    for node in [definition, *definition.body]:
        if isinstance(node, ast.FunctionDef) and node.name in (definition.name, "__init__"):
            yield f"`{signature(f'cbexp.{definition.name}', node)}`"
            break
    yield from description
    if isinstance(definition, ast.ClassDef) and (found := list(members(definition))):
        yield table("Member", found)
    yield example


def page() -> str:
    definitions = {each.name: each for each in public_definitions()}
    sections = {title: names.split() for title, names in SECTIONS.items()}
    if unlisted := set(definitions).difference(*sections.values()):
        raise SystemExit(f"Add {', '.join(sorted(unlisted))} to SECTIONS in {__file__}.")

    contents = ["| To | Use |", "| --- | --- |"]
    entries = []
    for title, names in sections.items():
        links = ", ".join(link(definitions[name]) for name in names)
        contents.append(f"| {title} | {links} |")
        entries += [f"## {title}", *(part for name in names for part in entry(definitions[name]))]
    _, first_example = paragraphs(ast.get_docstring(parse(SOURCE / "cbexp" / "__init__.py")))
    return "\n\n".join([INTRODUCTION, "\n".join(contents), first_example, *entries]) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
