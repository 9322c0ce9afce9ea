"""Small skill and hypothesis files, written as another program would write them."""

import json

import yaml


def skill_text(
    name,
    confidence=0.6,
    *,
    description=None,
    type="indicator",
    regime=None,
    sample_size=5,
    version=1,
    works=("Waiting for the bar to close",),
    fails=("Trading every signal",),
    **extra,
):
    metadata = {"type": type, **({"regime": regime} if regime else {})}
    metadata |= {
        "confidence": str(confidence),
        "sample_size": str(sample_size),
        "last_validated": "2026-12-01",
        **extra,
    }
    header = {"name": name, "description": description or f"What {name} teaches.", "version": version}
    text = f"---\n{yaml.safe_dump(header | {'metadata': {'forven': metadata}}, sort_keys=False)}---\n"
    for title, bullets in (("What Works", works), ("What Doesn't Work", fails)):
        if bullets:
            text += f"\n## {title}\n" + "".join(f"- {bullet}\n" for bullet in bullets)
    return text


def write_skill(home, name, confidence=0.6, *, evidence=None, archived=False, **fields):
    folder = home / "quant-skills" / ("_archived" if archived else "") / name
    (folder / "references").mkdir(parents=True, exist_ok=True)
    if evidence is not None:
        (folder / "references" / "evidence.json").write_text(json.dumps(evidence))
    (folder / "SKILL.md").write_text(skill_text(name, confidence, **fields), "utf-8")
    return folder / "SKILL.md"


def write_hypothesis(home, id, pattern, count=1, *, created_at="2026-12-01T08:00:00+00:00", **fields):
    path = home / "quant-skills" / "_hypotheses" / f"{id}.json"
    path.parent.mkdir(parents=True, exist_ok=True)
    content = {
        "id": id,
        "pattern": pattern,
        "observation": f"Seen: {pattern}.",
        "backtest_ids": [f"B{number}" for number in range(1, count + 1)],
        "created_at": created_at,
        "count": count,
    }
    path.write_text(json.dumps(content | fields, indent=2))
    return path
