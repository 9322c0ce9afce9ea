"""What an operator can do from any pane, by the command palette, a key of its own, or the key for "new".

Each is `async def name(app: ForvenApp, lab: Lab, subject: str | None) -> Jump | None` in a module of this package,
which is imported on first use. It runs in a worker, and the dashboard goes to the place that it returns.
"""

from typing import NamedTuple

from forven_tui.core.permissions import Action


class Operation(NamedTuple):
    module: str
    #: As the command palette lists it.
    title: str
    #: The kind of write that the lab must allow; None if it needs none.
    needs: Action | None = Action.CHANGE
    #: As the footer reads, in a list whose "new" it is.
    hint: str = "new"


OPERATIONS = {
    "import_files": Operation("importing", "import results or trades", hint="import"),
    "answer_files": Operation("importing", "answer for files that wait or failed"),
    "last_import": Operation("importing", "last import's report"),
    "stop_import": Operation("importing", "stop the import that is under way"),
    "stop_watching": Operation("watching", "watched folders: list, or stop watching"),
    "give_balance": Operation("trades", "give an account's balance"),
    "remove_trades": Operation("trades", "remove the trades of an import"),
    "register": Operation("registering", "register a strategy", hint="register"),
    "correct_strategy": Operation("registering", "correct a strategy's module, skills or runs"),
    "new_skill": Operation("writing", "write a skill"),
    "new_hypothesis": Operation("writing", "write a hypothesis"),
    "new_task": Operation("writing", "add a task"),
    "change_settings": Operation("settings", "change a setting", None),
    "finish_task": Operation("writing", "finish a task yourself"),
    "set_regime": Operation("reporting", "set the regime"),
    "report_equity": Operation("reporting", "report equity"),
    "run_flatten": Operation("reporting", "run the flatten command"),
    "retire_account": Operation("reporting", "retire an account"),
    "show_risk_history": Operation("reporting", "show the risk history"),
    "back_up": Operation("upkeep", "back up", None),
    "run_doctor": Operation("upkeep", "run the doctor", None),
    "export_skills": Operation("upkeep", "export the skills for a coding agent", None),
    "run_models": Operation("upkeep", "show or run the models' work"),
}
