"""What each subject's section of `forven-tui.toml` is built from. msgspec checks the types and bounds on reading."""

from typing import Annotated

from msgspec import Meta, Struct

#: No setting needs more, and larger numbers overflow dates.
LARGEST = 10**9

Whole = Annotated[int, Meta(ge=0, le=LARGEST)]
Count = Annotated[int, Meta(ge=1, le=LARGEST)]
Number = Annotated[float, Meta(ge=-LARGEST, le=LARGEST)]
Amount = Annotated[float, Meta(ge=0, le=LARGEST)]
Positive = Annotated[float, Meta(gt=0, le=LARGEST)]
Fraction = Annotated[float, Meta(ge=0, le=1)]
Share = Annotated[float, Meta(gt=0, le=1)]
Timeout = Annotated[float, Meta(gt=0, le=3600)]
Days = Annotated[int, Meta(ge=1, le=36_500)]


class Section(Struct, frozen=True, forbid_unknown_fields=True):
    """The `#:` comment above each field goes into the settings page. `__post_init__` checks what a type cannot."""
