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
    "stop_watching": Operation("watching", "watched folders: list, or stop watching"),
    "give_balance": Operation("trades", "give an account's balance"),
    "remove_trades": Operation("trades", "remove the trades of an import"),
    "register": Operation("registering", "register a strategy", hint="register"),
    "new_skill": Operation("writing", "write a skill"),
    "new_hypothesis": Operation("writing", "write a hypothesis"),
    "new_task": Operation("writing", "add a task"),
    "change_settings": Operation("settings", "change a setting", None),
}
