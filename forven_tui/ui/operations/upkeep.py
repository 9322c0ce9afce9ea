"""Looking after the lab: a backup, the doctor, an export of the skills, and the models' work."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from textual import work

from forven_tui.core.errors import LabError
from forven_tui.core.listing import Query
from forven_tui.core.places import short_path
from forven_tui.core.text import counted, listed
from forven_tui.core.times import age_text
from forven_tui.core.typed_paths import typed_path
from forven_tui.ui.content import BLANK, assemble
from forven_tui.ui.dialogs import Confirm, Field, Form, Notice
from forven_tui.ui.layout import Block, alert, bullet, heading, labelled, table

if TYPE_CHECKING:
    from forven_tui.lab.lab import Lab
    from forven_tui.ui.app import ForvenApp

_MOST_PROBLEMS, _MOST_CALLS = 200, 5


class _Report(Notice):
    """It opens at once, and fills when its slow work is done."""

    def __init__(self, title: str, doing: str, find: Callable[[], Iterable[Block]]) -> None:
        super().__init__(title, [(f"{doing}…", "$muted")], width=92)
        self._find = find

    def on_mount(self) -> None:
        self._fill()

    @work(group="report", exit_on_error=False)
    async def _fill(self) -> None:
        try:
            blocks = await self.app.read(lambda: [*self._find()])
        except LabError as error:
            blocks = [alert(str(error))]
        self.body.text.show([BLANK, *blocks])


async def back_up(app: ForvenApp, lab: Lab, subject: str | None) -> None:
    def copy(typed: dict[str, str]) -> str:
        return f"Backed up to {short_path(lab.back_up(Path(typed_path(typed['path']))))}."

    what = (
        "Copies only our own data about this Forven home: lessons, memory versions, drafts and settings. To restore "
        f"it, copy its files to {short_path(lab.data_folder)}."
        if lab.attached
        else "Copies the whole lab as it is now, while it stays in use. The copy is a lab, which --home opens."
    )
    field = Field("path", "New or empty folder", f"~/forven-backup-{lab.clock():%Y-%m-%d-%H%M%S}", path="folder")
    await app.push_screen_wait(Form("Back up", [field], [what], submit="back up", save=copy))


async def run_doctor(app: ForvenApp, lab: Lab, subject: str | None) -> None:
    await app.push_screen_wait(_Report("Doctor", "Checking", partial(_findings, lab)))


async def export_skills(app: ForvenApp, lab: Lab, subject: str | None) -> None:
    left_out: list[Block] = []

    def export(typed: dict[str, str]) -> str:
        report = lab.export_skills(Path(typed_path(typed["path"])), Query())
        left_out.extend(alert(f"Skipped {name}. {reason}") for name, reason in report.skipped)
        if report.stale:
            left_out.append(f"Left from an earlier export, and not refreshed: {listed(report.stale, most=50)}.")
        return f"Exported {counted(len(report.exported), 'skill')} to {short_path(Path(report.folder))}."

    body = ["Writes every skill in the Agent Skills format, for any coding agent. An edited export is never replaced."]
    field = Field("path", "Folder", "~/forven-skills", path="folder")
    await app.push_screen_wait(Form("Export the skills", [field], body, submit="export", save=export))
    if left_out:
        await app.push_screen_wait(Notice("Not all was exported", left_out))


async def run_models(app: ForvenApp, lab: Lab, subject: str | None) -> None:
    body, waiting = await app.read(_models, lab)
    if not waiting:
        await app.push_screen_wait(Notice("Models", body))
    elif await app.push_screen_wait(Confirm("Models", body, yes=f"do {counted(waiting, 'job')} now")) is not None:
        await app.push_screen_wait(_Report("Models", "Working, also if you close this", partial(_work, lab)))


def _findings(lab: Lab) -> Iterator[Block]:
    from forven_tui.lab.doctor import examine

    problems, api = examine(lab.home, lab.clock, lab.environ)
    verdict = f"{counted(len(problems), 'problem')}." if problems else "No problems found."
    yield verdict, "bold $warning" if problems else "bold $gain"
    yield f"Checked the databases, settings, files and kill switch of {short_path(lab.home)}.", "$muted"
    yield api and labelled("Forven's API", api, indent=14)
    for problem in problems[:_MOST_PROBLEMS]:
        path, inside = Path(problem.path), f"{lab.home}/"
        place = short_path(path) if path == lab.home else problem.path.removeprefix(inside)
        yield BLANK
        yield bullet(("!", "bold $warning"), (place, "bold"), problem.message.replace(inside, ""))
    if more := len(problems[_MOST_PROBLEMS:]):
        yield f"and {more:,} more, which show once these are mended", "$muted"


def _models(lab: Lab) -> tuple[list[Block], int]:
    """With how many jobs could start."""
    if not lab.settings.models.providers:
        return ["No model is set up, and the lab needs none. The setting models.providers adds one."], 0
    status, obstacle = lab.models.status(), lab.models.obstacle()
    calls = [
        (age_text(each.created_at, lab.clock()), each.provider, f"{each.cost_usd:.4f}", each.result.replace("_", " "))
        for each in lab.models.calls.rows(Query(), _MOST_CALLS)
    ]
    body: list[Block] = [
        table(("provider", "model"), [(each.name, each.model) for each in status.providers]),
        BLANK,
        labelled("Waiting", counted(len(status.waiting), "job")),
        labelled("Today", str(lab.tasks.spend())),
        obstacle and alert(obstacle),
        *((BLANK, heading("Latest calls"), table(("when", "provider", ">usd", "result"), calls)) if calls else ()),
    ]
    return body, 0 if obstacle else len(status.waiting)


def _work(lab: Lab) -> list[Block]:
    results = [assemble((f"{each.subject}: ", "bold"), each.message) for each in lab.models.run()]
    return [*results] or ["No job could start."]
