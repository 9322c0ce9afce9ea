"""How a verdict and a forward record look in a list. It loads none of the review, which the first paint would await."""

from __future__ import annotations

from typing import TYPE_CHECKING

from forven_tui.ui.content import Part
from forven_tui.ui.figures import MISSING

if TYPE_CHECKING:
    from forven_tui.review.records import Forward, Review

#: By the values of `Verdict`.
VERDICT_STYLES = {
    "holds": "bold $gain",
    "could_be_luck": "",
    "too_good": "$warning",
    "loses": "$loss",
    "too_little": "$muted",
}
FORWARD_STYLES = {"below": "bold $loss", "losing": "$loss", "on_track": "$gain"}


def verdict_cell(review: Review) -> Part:
    return review.verdict.label, VERDICT_STYLES[review.verdict]


def forward_cell(forward: Forward | None) -> Part:
    if forward is None:
        return MISSING
    return forward.label.upper() if forward.verdict == "below" else forward.label, FORWARD_STYLES[forward.verdict]
