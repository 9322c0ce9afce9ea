"""The routes, by subject. Each only parses, calls the lab and shapes the reply."""

from forven_tui.server.http.routes import (
    approvals,
    brain,
    evidence,
    health,
    lessons,
    memory,
    quant_skills,
    risk,
    skills,
    strategies,
    tasks,
)

ROUTERS = tuple(
    subject.router
    for subject in (health, quant_skills, skills, memory, lessons, brain, approvals, evidence, strategies, tasks, risk)
)
