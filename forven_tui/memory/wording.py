"""Who reads the memory, which depends on the mode."""


def readers_text(*, attached: bool) -> str:
    if attached:
        return (
            "Forven's task agents are not given this note. Its brain has it in the prompt only when run from Forven's "
            "command line; the background loop reads it through a tool."
        )
    return "Agents read this note first."


def effect_of_saving(*, attached: bool) -> str:
    return (
        "Forven's brain can read it; its task agents are not given it."
        if attached
        else "Agents read it from their next task."
    )
