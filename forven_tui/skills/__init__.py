"""Skills: their SKILL.md files, index, history and outcomes."""
