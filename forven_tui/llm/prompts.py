"""What models are asked to write, and the checks that an answer must pass to be kept."""

import re
from collections.abc import Iterable, Sequence
from functools import partial

from forven_tui.core.text import one_line, printable
from forven_tui.llm.calls import ModelCall, Prompt, UnusableAnswerError
from forven_tui.skills.proposals import SkillProposal
from forven_tui.skills.rules import Skill
from forven_tui.strategies.records import StrategyDetail
from forven_tui.tasks.rules import POST_MORTEM, Task

MARK = "model-written"

_LONGEST_LINE = 300
_LONGEST_REPORT = 20_000
_LONGEST_FACTS = 12_000
_FEWEST_WORDS = 4
# The opening tag is missing where a server's chat template puts it in the prompt.
_REASONING = re.compile(r"\A.*?</think>", re.DOTALL)
_FIGURE = re.compile(r"(?:(?<![\w.%])-)?(?:\d+(?:,\d{3})*(?:\.\d+)?|\.\d+)")
_LIST_NUMBER = re.compile(r"^[ \t#*]*\d{1,2}[.)]\s", re.MULTILINE)
_MARKUP = re.compile(r"://|www\.|[<>`{}]|\]\(|^#")

_ONE_LINE = "Answer with one plain sentence of at most 30 words. Use no numbers, lists or Markdown."
_TAKEAWAY = f"You help a quant researcher. Say what the backtest finding means for their next strategy. {_ONE_LINE}"
_WARNING = f"You help a quant researcher. Say what to check so that the next strategy avoids this failure. {_ONE_LINE}"
_POST_MORTEM = (
    "You write the post-mortem of a failed trading strategy: why it failed, and what to try next. "
    "Use only the facts given, and no number that is not among them. Answer in at most 150 words."
)
_TASK = (
    "You do a task for a quant research lab. You have no tools and no market data: work from the text given, "
    "say what is conjecture, and never invent a result. Answer in at most 400 words."
)


def takeaway_prompt(skill: Skill) -> Prompt:
    """For a skill that the extractor wrote, whose own text is all figures."""
    return Prompt(_TAKEAWAY, _facts(_about(skill)), partial(_checked_line, skill=skill))


def warning_prompt(skill: Skill, proposal: SkillProposal) -> Prompt:
    """For a proposal that the brain queued after strategies died."""
    failure = [f"Failure: {line}" for line in (*proposal.add_what_doesnt_work, proposal.rationale)]
    return Prompt(_WARNING, _facts([*_about(skill), *failure]), partial(_checked_line, skill=skill))


def task_prompt(task: Task, strategy: StrategyDetail | None, priors: Sequence[Skill]) -> Prompt:
    lines = [f"Task: {task.title}", task.description]
    if strategy and task.type != POST_MORTEM:  # whose description has the gates already
        subject = strategy.strategy
        lines += [f"Strategy: {subject.title}, family {subject.family}, {subject.stage}. {subject.status_reason}"]
        lines += [f"Gate ({gate.result}): {gate.summary}" for gate in strategy.gates]
    facts = _facts([*lines, *(line for skill in priors for line in _about(skill))])
    if task.type == POST_MORTEM:
        return Prompt(_POST_MORTEM, facts, partial(_checked_report, figures_from=facts))
    return Prompt(_TASK, facts, _checked_report)


def author(call: ModelCall) -> str:
    return f"{MARK}: {one_line(call.model)[:80]}"


def marked_line(text: str, call: ModelCall) -> str:
    return f"{text} ({author(call)})"


def marked_report(text: str, call: ModelCall) -> str:
    return f"({author(call)})\n{text}"


def _about(skill: Skill) -> list[str]:
    works = (f"Works: {line}" for line in skill.what_works)
    fails = (f"Does not work: {line}" for line in skill.what_doesnt_work)
    return [f"Finding: {skill.description}", *works, *fails]


def _facts(lines: Iterable[str]) -> str:
    return printable("\n".join(filter(None, lines)))[:_LONGEST_FACTS]


def _checked_line(answer: str, skill: Skill) -> str:
    """A line outlives the runs that it was written from, so its only figures may be those of the skill's name."""
    text = _plain(answer).strip("\"'“”").removeprefix("- ")
    if "\n" in text or len(text) > _LONGEST_LINE:
        raise UnusableAnswerError(f"the answer is not one line of at most {_LONGEST_LINE} characters")
    if _MARKUP.search(text):
        raise UnusableAnswerError("the answer holds markup or a link")
    if figures := _new_figures(text, skill.name):
        raise UnusableAnswerError(f"the answer states a figure ({figures[0]}), which would go out of date")
    return one_line(text)


def _checked_report(answer: str, figures_from: str | None = None) -> str:
    text = _plain(answer)
    if len(text) > _LONGEST_REPORT:
        raise UnusableAnswerError(f"the answer is over {_LONGEST_REPORT:,} characters")
    if figures_from is not None and (figures := _new_figures(_LIST_NUMBER.sub("", text), figures_from)):
        raise UnusableAnswerError(f"the answer states a figure ({figures[0]}) that is not among the facts")
    return text


def _plain(answer: str) -> str:
    """Some servers leave a model's reasoning at the start of its answer."""
    text = _REASONING.sub("", answer).replace("\r\n", "\n").strip()
    if printable(text) != text:
        raise UnusableAnswerError("the answer holds control characters")
    if len(text.split()) < _FEWEST_WORDS:
        raise UnusableAnswerError("the answer is empty, or nearly")
    return text


def _new_figures(text: str, known: str) -> list[str]:
    values = set(map(_value, _figures(known)))
    return [figure[:20] for figure in _figures(text) if _value(figure) not in values]


def _figures(text: str) -> list[str]:
    return _FIGURE.findall(text.replace("\N{MINUS SIGN}", "-"))


def _value(figure: str) -> float:
    return float(figure.replace(",", ""))
