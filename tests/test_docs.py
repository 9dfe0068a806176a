"""The manual's examples run, its commands and links exist, and its generated pages are current."""

import re
import runpy
import shlex
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
import typer
from markdown_it import MarkdownIt

from arimaflow.data.config import make_settings
from arimaflow.data.config.document import parse_yaml
from arimaflow.flows.cli import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
COMMAND = re.compile(r"(?:^|[\s/])arimaflow +([^|;&>#\n]+)", re.MULTILINE)
SHELLS = ("sh", "bash", "console", "cron")

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@cache
def blocks(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text(encoding="utf-8"))


def fences(page, *languages):
    return [block for block in blocks(page) if block.type == "fence" and block.info in languages]


def spans(page, *kinds):
    return [span for block in blocks(page) for span in block.children or () if span.type in kinds]


def pages_with(*languages):
    return pytest.mark.parametrize("page", [p for p in PAGES if fences(p, *languages)], ids=lambda page: page.name)


def anchors(page):
    tokens = blocks(page)
    titles = [tokens[i + 1].content for i, token in enumerate(tokens) if token.type == "heading_open"]
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


@cache
def generator():
    return runpy.run_path(str(ROOT / "docs" / "generate.py"))


def mistakes_in(line):
    """The parts of what follows `arimaflow` that the program would not know."""
    program = typer.main.get_command(app)
    arguments = shlex.split(line)
    name = arguments[0]
    if not name.startswith("-") and name not in program.commands:
        return [name]
    command = program.commands.get(name, program)
    known = {"--help", *(option for each in command.params for option in (*each.opts, *each.secondary_opts))}
    options = [word.strip("[]").partition("=")[0] for word in arguments if word.lstrip("[").startswith("--")]
    keys = [
        value.partition("=")[0] for option, value in zip(arguments, arguments[1:], strict=False) if option == "--set"
    ]
    settings = generator()["settings_page"]()
    return [option for option in options if option not in known] + [
        key for key in keys if key.lower() != "key" and f"| `{key}` |" not in settings
    ]


@pages_with("python")
def test_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__main__"}
    for block in fences(page, "python"):
        lines_before = "\n" * (block.map[0] + 1)  # so that a traceback names the page's own line
        exec(compile(lines_before + block.content, str(page), "exec"), names)


@pages_with("yaml")
def test_yaml_examples_are_valid_settings(page, monkeypatch):
    for block in fences(page, "yaml"):
        for variable in re.findall(r"\$\{(\w+)\}", block.content):
            monkeypatch.setenv(variable, "https://example.com" if re.search("URL|HOOK", variable) else "example")
        make_settings({"horizon": 12} | parse_yaml(block.content, f"{page.name}, line {block.map[0] + 1}")[0])


@each_page
def test_command_lines_name_real_commands_options_and_settings(page):
    scripts = [block.content.replace("\\\n", " ") for block in fences(page, *SHELLS)]
    inline = [span.content for span in spans(page, "code_inline") if span.content.startswith("arimaflow ")]
    lines = [line for text in scripts + inline for line in COMMAND.findall(re.sub(r"(?m)(^|\s)#.*", "", text))]
    assert {line: mistakes for line in lines if line.strip() and (mistakes := mistakes_in(line))} == {}


@pytest.mark.parametrize(
    ("line", "mistakes"),
    [
        ("run nightly.yaml --set model.method=best", []),
        ("launch nightly.yaml", ["launch"]),
        ("run nightly.yaml --quickly", ["--quickly"]),
        ("run nightly.yaml --set model.metod=best", ["model.metod"]),
    ],
)
def test_a_wrong_command_line_would_be_noticed(line, mistakes):
    assert mistakes_in(line) == mistakes


@each_page
def test_relative_links_resolve(page):
    broken = []
    for span in spans(page, "link_open", "image"):
        link = urlsplit(span.attrs.get("href") or span.attrs["src"])
        target = page.parent / unquote(link.path) if link.path else page
        if not link.scheme and not (target.exists() and (not link.fragment or link.fragment in anchors(target))):
            broken.append(link.geturl())
    assert broken == []


@pytest.mark.parametrize("name", ["settings.md", "tables.md"])
def test_generated_pages_are_current(name):
    written = (ROOT / "docs" / name).read_text(encoding="utf-8")
    assert written == generator()["PAGES"][name](), "run `python docs/generate.py`"
