import re
import shlex
import shutil
from pathlib import Path

import click
import pytest

from forven_tui.cli.invocation import Invocation
from forven_tui.cli.main import program
from forven_tui.core.keymap import PANES
from forven_tui.lab.lab import create_lab, open_lab
from scripts.reference import pages
from tests.trades.files import bot_database

CHECKOUT = Path(__file__).parents[1]
README, DOCS = CHECKOUT / "README.md", CHECKOUT / "docs"
PAGES = [README, *sorted(DOCS.rglob("*.md"))]
FENCE = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
#: They run until they are stopped.
LASTING = {"demo", "mcp", "serve"}


def each(paths):
    return pytest.mark.parametrize("page", paths, ids=lambda path: str(path.relative_to(CHECKOUT)))


def prose(page):
    return FENCE.sub("", page.read_text("utf-8"))


def blocks(page, language):
    return [body for kind, body in FENCE.findall(page.read_text("utf-8")) if kind == language]


def links(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page))
    return [((page.parent / path).resolve() if path else page.resolve(), anchor) for path, anchor in targets]


def anchors(page):
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def commands(page):
    """The arguments of each `forven-tui` in a shell block, after a `$` prompt or in backticks, in the page's order."""
    for found in re.finditer(rf"{FENCE.pattern}|`([^`]+)`", page.read_text("utf-8"), FENCE.flags):
        language, block, inline = found.groups()
        for line in [inline] if inline else block.replace("\\\n", " ").splitlines():
            is_typed = inline or language == "sh" or line.startswith("$ ")
            if is_typed and (call := re.search(r"""(")?(?<![\w.-])forven-tui( (?(1)[^"]*|.*))""", line, re.DOTALL)):
                yield shlex.split(re.split(r" (?:\||&&|>) ", call[2])[0], comments=True)


def parse(arguments):
    """The command's name, once Click has accepted all of its arguments."""
    command, context = program, None
    while True:
        name = next((word for word in arguments if word in command.list_commands(context)), None)
        before = arguments.index(name) if name else len(arguments)
        if name is None and not command.invoke_without_command:
            raise click.UsageError(f"{command.name} needs a subcommand")
        own = arguments[:before]
        parser = click.Command(command.name, params=command.params)
        context = parser.make_context(command.name, own, context, obj=Invocation())
        if name is None:
            return
        command, arguments = command.get_command(context, name), arguments[before + 1 :]
        if not isinstance(command, click.Group):
            command.make_context(name, arguments, context)
            return


def test_the_reference_pages_match_the_code():
    stale = [path.name for path, text in pages().items() if path.read_text("utf-8") != text]
    assert stale == [], "run: python -m scripts.reference"


@each(PAGES)
def test_links_and_anchors_lead_somewhere(page):
    broken = [link for link in links(page) if not link[0].exists() or (link[1] and link[1] not in anchors(link[0]))]
    assert broken == []


def test_every_page_and_picture_is_reached_from_the_readme():
    reached, waiting = set(), [README.resolve()]
    while waiting:
        if (path := waiting.pop()) not in reached:
            reached.add(path)
            waiting += [target for target, _ in links(path)] if path.suffix == ".md" else []
    assert {path.resolve() for path in DOCS.rglob("*.*")} - reached == set()


def test_pages_that_the_program_names_exist():
    sources = "".join(path.read_text("utf-8") for path in (CHECKOUT / "forven_tui").rglob("*.py"))
    assert [name for name in re.findall(r"docs/[\w/-]+\.md", sources) if not (CHECKOUT / name).exists()] == []


@pytest.mark.parametrize("pane", PANES)
def test_each_pane_has_a_picture_that_loads_nothing(pane):
    picture = (DOCS / "pictures" / f"{pane}.svg").read_text("utf-8")
    assert re.findall(r"\w+://[^\"]*", picture) == ["http://www.w3.org/2000/svg"]


@each(PAGES)
def test_every_command_parses(page):
    for arguments in commands(page):
        try:
            parse([word for word in arguments if word not in ("--help", "--version")])
        except click.UsageError as error:
            pytest.fail(f"forven-tui {shlex.join(arguments)}: {error.format_message()}")


@pytest.mark.parametrize(
    "line", ["reveiw", "runs", "runs list --cvs", "runs note 1", "risk check --side up", "--hom x"]
)
def test_a_wrong_command_would_be_noticed(line, tmp_path):
    (page := tmp_path / "page.md").write_text(
        f"Run `forven-tui {line}`.\n```sh\nssh box forven-tui {line} # why\n```\n"
    )
    assert list(commands(page)) == [line.split()] * 2
    with pytest.raises(click.UsageError):
        parse(line.split())


@each([page for page in PAGES if blocks(page, "toml") and page.name != "themes.md"])
def test_every_example_of_settings_is_accepted(page, home):
    create_lab(home).close()
    with open_lab(home) as lab:
        defaults = lab.settings
    for example in blocks(page, "toml"):
        (home / "forven-tui.toml").write_text(example)
        with open_lab(home) as lab:
            assert lab.settings != defaults


@pytest.fixture
def readers_files(sample_home, home, tmp_path, monkeypatch):
    """The demo's lab, and a working folder with the files that the guides name."""
    shutil.copytree(sample_home, home)
    (home / "forven-tui.toml").write_text('[risk]\nflatten_command = ["true"]\n')
    (folder := tmp_path / "work").mkdir()
    monkeypatch.chdir(folder)
    monkeypatch.setenv("HOME", str(folder))
    shutil.copytree(home / "more-results", "user_data")
    bot_database(folder / "tradesv3.dryrun.sqlite", [5.0, -2.0])
    Path("grid.csv").write_text(*blocks(DOCS / "reference" / "result-files.md", "csv"))
    Path("journal.csv").write_text(*blocks(DOCS / "guides" / "record-trades.md", "csv"))
    Path("wf.csv").write_text("strategy,OOS Sharpe,OOS Trades,max_drawdown\nRsiDip,0.9,40,0.8\n")


@each(sorted((DOCS / "guides").glob("*.md")))
@pytest.mark.usefixtures("readers_files")
def test_a_guides_commands_succeed_in_order(page, cli, home):
    if "In a new lab" in prose(page):
        shutil.rmtree(home)
    for arguments in commands(page):
        if arguments and arguments[0] not in LASTING and "--home" not in arguments:
            result = cli(*(word.replace("~", str(Path.home())) for word in arguments))
            assert result.exit_code == 0, f"forven-tui {shlex.join(arguments)}\n{result.output}"
