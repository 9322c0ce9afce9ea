"""What any long-running process does for its lab: learn, consolidate, run the brain, and ask after Forven's API."""

from forven_tui.core.status import Topic
from forven_tui.lab.lab import Lab
from forven_tui.lab.live.state import LiveState

_STANDALONE = ("ingest", "learning", "review", "consolidation", "approvals", "brain", "effectiveness", "models")
_ATTACHED = ("memory", "effectiveness")
_DUTY_SECONDS = 1
_PROBE_SECONDS = 15


def do_duties(lab: Lab, state: LiveState) -> None:
    """Each subject's `tick`, about once a second. One that fails is tried again and stops no other."""
    while not state.stopped.wait(_DUTY_SECONDS):
        for subject in _due(lab):
            if state.stopped.is_set() or state.first_index:
                break
            with state.noticing(subject):
                getattr(lab, subject).tick()
                if subject == "ingest":
                    state.set_progress(subject, lab.ingest.progress)
                    state.set_notice("watched folders", " ".join(lab.ingest.notices) or None)
    lab.store.close()


def probe_api(lab: Lab, state: LiveState) -> None:
    while not state.stopped.is_set():
        with state.noticing("Forven's API"):
            before = lab.actions.last_api_state
            if lab.actions.api_state() != before:
                state.tell(Topic.STATUS)
        state.stopped.wait(_PROBE_SECONDS)
    lab.store.close()


def _due(lab: Lab) -> tuple[str, ...]:
    return _ATTACHED if lab.attached else () if lab.store.refusal else _STANDALONE
