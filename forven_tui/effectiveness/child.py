"""A recount in a process of its own. It prints what it cost, or why it failed, as JSON."""

import json
import os
import sys
import time
from pathlib import Path

from forven_tui.core.database import Database
from forven_tui.core.errors import LabError
from forven_tui.core.parent import end_with_parent
from forven_tui.core.store import Store
from forven_tui.core.times import utc_now
from forven_tui.effectiveness.recount import Recount
from forven_tui.effectiveness.settings import EffectivenessSettings


def main(rules: str, home: str, own: str, forven: str | None = None) -> None:
    os.nice(5)
    end_with_parent()
    store = Store(Path(home), Database(Path(own)), Database(Path(forven), read_only=True) if forven else None, utc_now)
    try:
        Recount(store, EffectivenessSettings(**json.loads(rules))).run()
    except LabError as error:
        print(json.dumps({"error": str(error)}))
    else:
        print(json.dumps({"seconds": time.process_time()}))


if __name__ == "__main__":
    main(*sys.argv[1:])
