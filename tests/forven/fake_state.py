"""What the stand-in for Forven does to its home, sharp edges included.

It shares no code with the product, so a test through it checks one against the other.
"""

import json
import re
import shutil
import sqlite3
from collections.abc import Callable
from datetime import datetime, timedelta
from pathlib import Path

import yaml

from tests.forven.small_home import insert, write_skill_file

OPEN = ("pending", "pending_approval", "in_progress")
TYPES = ("regime", "failure", "indicator", "combo", "params")


class RefusalError(Exception):
    def __init__(self, status: int, detail: object) -> None:
        self.status, self.detail = status, detail


def invalid(kind: str, where: list[str], message: str) -> RefusalError:
    return RefusalError(422, [{"type": kind, "loc": where, "msg": message}])


class FakeState:
    def __init__(self, home: Path, db: sqlite3.Connection, clock: Callable[[], datetime]) -> None:
        self.home, self.skills, self.db, self.now = home, home / "quant-skills", db, clock()
        self.second = self.now.replace(microsecond=0).isoformat()

    def row(self, sql: str, *values: object) -> dict | None:
        found = self.db.execute(sql, values).fetchone()
        return None if found is None else dict(found)

    def update(self, table: str, key: object, **changes: object) -> None:
        columns = ", ".join(f"{name} = ?" for name in changes)
        self.db.execute(f"UPDATE {table} SET {columns} WHERE id = ?", [*changes.values(), key])

    # Memory

    def memory(self) -> dict:
        row = self.row("SELECT body, updated_at, updated_by FROM brain_memory")
        return row | {"char_count": len(row["body"]), "cap": 2000}

    def put_memory(self, body: dict) -> dict:
        if "body" not in body:
            raise invalid("missing", ["body", "body"], "Field required")
        if body.get("mutation_type", "replace") != "replace":
            raise invalid("literal_error", ["body", "mutation_type"], "Input should be 'replace'")
        before, text, author = self.memory()["body"], body["body"], body.get("mutated_by", "operator")
        if len(text) > 2000:
            lengths = {"current_len": len(before), "attempted_len": len(text), "cap": 2000}
            raise RefusalError(422, {"error": "memory_cap_exceeded"} | lengths)
        self.update("brain_memory", 1, body=text, updated_at=self.second, updated_by=author)
        change = {"before_excerpt": before[:200], "after_excerpt": text[:200]}
        change |= {"mutated_at": self.second, "mutated_by": author}
        insert(self.db, "brain_memory_history", mutation_type="replace", **change)
        return self.memory()

    # Skills and hypotheses

    def _read(self, name: str) -> tuple[dict, list[str], list[str]]:
        path = self.skills / name / "SKILL.md"
        if not path.is_file():
            raise RefusalError(404, f"Skill '{name}' not found")
        _, front, body = path.read_text(encoding="utf-8").split("---\n", 2)
        header = yaml.safe_load(front)
        facts = header.get("metadata", {})
        header |= {"version": header.get("version", 1)}
        header["metadata"] = {"forven": facts.get("forven", facts)}

        def bullets(title: str) -> list[str]:
            found = re.search(rf"## {title}\n((?:- .*\n)+)", body)
            return [line[2:] for line in found[1].splitlines()] if found else []

        return header, bullets("What Works"), bullets("What Doesn't Work")

    def _write(self, name, header, works, fails, summary, author) -> None:
        write_skill_file(self.skills / name, header, works, fails)
        version = header["version"]
        row = {"skill_name": name, "version": version, "parent_version": version - 1 or None}
        row |= {"change_summary": summary, "created_by": author, "created_at": self.second}
        insert(self.db, "quant_skills_history", body_diff="", **row)

    def _names(self) -> list[str]:
        """Like Forven, it skips a file whose header does not end."""
        paths = self.skills.glob("[!_]*/SKILL.md")
        return sorted(path.parent.name for path in paths if path.read_bytes().count(b"---\n") >= 2)

    def skill(self, name: str) -> dict:
        header, works, fails = self._read(name)
        facts = header["metadata"]["forven"]
        return {
            "name": name,
            "description": header.get("description", ""),
            "skill_type": facts.get("type", "regime"),
            "confidence": float(facts.get("confidence", 0)),
            "sample_size": int(facts.get("sample_size", 0)),
            "regime": facts.get("regime", ""),
            "version": header["version"],
            "what_works": works,
            "what_doesnt_work": fails,
        }

    def all_skills(self) -> dict:
        items = [
            {"name": s["name"], "type": s["skill_type"], "confidence": round(s["confidence"], 3)}
            | {"samples": s["sample_size"], "version": s["version"]}
            | ({"regime": s["regime"]} if s["regime"] else {})
            for s in map(self.skill, self._names())
        ]
        return {"items": items, "count": len(items)}

    def stats(self) -> dict:
        return {
            "total_skills": len(self._names()),
            "total_hypotheses": len(self.hypotheses()["hypotheses"]),
            "total_archived": len(list(self.skills.glob("_archived/*"))),
        }

    def erase_skill(self, name: str) -> dict:
        if name not in self._names():
            raise RefusalError(404, f"Skill {name} not found")
        shutil.rmtree(self.skills / name)
        return {"archived": True, "name": name}

    def hypotheses(self) -> dict:
        paths = sorted(self.skills.glob("_hypotheses/*.json"))
        return {"hypotheses": [json.loads(path.read_text()) for path in paths]}

    def _take(self, number: str) -> dict:
        for found in self.hypotheses()["hypotheses"]:
            if found["id"] == number:
                (self.skills / "_hypotheses" / f"{number}.json").unlink()
                return found
        raise RefusalError(404, f"Hypothesis {number} not found")

    def promote(self, number: str) -> dict:
        found = self._take(number)
        name = re.sub("[^a-z0-9]+", "-", found["pattern"].lower()).strip("-")[:64]
        kind = next((kind for kind in TYPES if name.startswith(kind)), "regime")
        facts = {"type": kind, "confidence": "0.50", "sample_size": str(found["count"])}
        facts["last_validated"] = str(self.now.date())
        header = {"name": name, "description": found["observation"], "version": 1}
        lists = ([], [found["observation"]]) if kind == "failure" else ([found["observation"]], [])
        self._write(name, header | {"metadata": {"forven": facts}}, *lists, "", "system")
        return {"promoted": True, "skill_name": name}

    def dismiss(self, number: str) -> dict:
        self._take(number)
        return {"dismissed": True, "hypothesis_id": number}

    def consolidate(self) -> dict:
        skills = map(self.skill, self._names())
        weak = [s["name"] for s in skills if s["confidence"] < 0.3 and s["sample_size"] >= 20]
        for name in weak:
            shutil.rmtree(self.skills / "_archived" / name, ignore_errors=True)
            (self.skills / "_archived").mkdir(exist_ok=True)
            (self.skills / name).rename(self.skills / "_archived" / name)
        old = [
            self._take(found["id"])
            for found in self.hypotheses()["hypotheses"]
            if (self.now - datetime.fromisoformat(found["created_at"])).days > 90
        ]
        report = {"archived": len(weak), "stale_flagged": 0, "hypotheses_pruned": len(old)}
        return {"status": "ok", "report": report}

    # Approvals

    def approval(self, number: str) -> dict:
        if not number.isdigit():
            message = "Input should be a valid integer, unable to parse string as an integer"
            raise invalid("int_parsing", ["path", "approval_id"], message)
        row = self.row("SELECT * FROM approvals WHERE id = ?", int(number))
        if row is None:
            raise RefusalError(404, f"Approval {number} not found")
        return row | {"payload": json.loads(row["payload"] or "null")}

    def context(self, number: str) -> dict:
        approval = self.approval(number)
        strategy = self.row("SELECT id, stage FROM strategies WHERE id = ?", approval["target_id"])
        task = self.row("SELECT id, status FROM agent_tasks WHERE display_id = ?", approval["target_id"])
        about = {"strategy": strategy} if strategy else None
        return {"approval": approval, "linked_task": task, "strategy_context": about}

    def decide(self, number: str, verb: str, body: dict) -> dict:
        approval = self.approval(number)
        ceiling = body.get("live_notional_ceiling_usd")
        if ceiling is not None and ceiling <= 0:
            where = ["body", "live_notional_ceiling_usd"]
            raise invalid("greater_than", where, "Input should be greater than 0")
        if len(body.get("confirm") or "") > 32:
            raise invalid("string_too_long", ["body", "confirm"], "At most 32 characters")
        status = {"deny": "denied", "revise": "revised"}.get(verb, "approved")
        if verb in ("approve", "deny") and approval["status"] not in OPEN:
            cause = f"could not transition to '{status}': current status is not in {OPEN}"
            raise RefusalError(409, f"approval {number} {cause}")
        when, actor = self.now.isoformat(), body.get("actor", "operator")
        marks = {"status": status, "actor": actor, "updated_at": when, "decided_at": when}
        marks |= {"decision": "completed_by_user" if verb == "user-complete" else status}
        marks |= {key: body[key] for key in ("feedback", "reason") if key in body}
        self.update("approvals", approval["id"], **marks)
        self.db.commit()  # The row is marked first and stays marked if applying fails.
        effects = {"approve": self._apply, "deny": self._refuse, "user-complete": self._complete}
        more = effects[verb](approval, body) if verb in effects else {}
        return {"ok": True, "approval_id": approval["id"], "status": status} | more

    def _set_task(self, approval: dict, **changes: object) -> dict:
        self.update("agent_tasks", approval["payload"]["task_id"], **changes)
        return {key: approval["payload"][key] for key in ("task_id", "task_display_id")}

    def _complete(self, approval: dict, body: dict) -> dict:
        is_task = approval["approval_type"] == "task_approval"
        return self._set_task(approval, status="done") if is_task else {}

    def _refuse(self, approval: dict, body: dict) -> dict:
        if approval["approval_type"] == "task_approval":
            self._set_task(approval, status="failed", error=f"Denied: {body.get('feedback', '')}")
        if approval["approval_type"] == "crucible_dethrone" and self._has_table("hypotheses"):
            self.update("hypotheses", approval["target_id"], protection_status="protected")
        if approval["approval_type"] != "strategy_dethrone_recommendation":
            return {}
        count = self.row(
            "SELECT count(*) n FROM approvals WHERE target_id = ? AND approval_type = ? AND status = 'denied'",
            approval["target_id"],
            approval["approval_type"],
        )["n"]
        until = (self.now + timedelta(hours=(24, 72, 168)[min(count, 3) - 1])).isoformat()
        return {"strategy_id": approval["target_id"], "cooldown_until": until, "deny_count": count}

    def _apply(self, approval: dict, body: dict) -> dict:
        match approval["approval_type"]:
            case "task_approval":
                return self._set_task(approval, status="pending")
            case "routine_create":
                return self._create_routine(approval)
            case "crucible_dethrone":
                archived = {"manager_state": "archived", "protection_status": "unprotected"}
                self.update("hypotheses", approval["target_id"], **archived)
            case "regime_champion_promotion" if not (approval["payload"] or {}).get("container_payloads"):
                raise RefusalError(400, "There are no champions in the payload")
            case "skill_update_proposal":
                return self._reword(approval, body.get("actor", "operator"))
            case "strategy_dethrone_recommendation":
                return self._move(approval)
            case "strategy_promotion_approval":
                self._check_promotion(approval, body)
                return self._move(approval)
        return {}

    def _has_table(self, name: str) -> bool:
        return self.row("SELECT 1 FROM sqlite_master WHERE name = ?", name) is not None

    def _create_routine(self, approval: dict) -> dict:
        routine = {key: approval["payload"][key] for key in ("name", "cron_expr", "tools_context")}
        if not self._has_table("brain_routines"):
            return {"routine_id": 1} | routine
        if self.row("SELECT 1 FROM brain_routines WHERE name = ?", routine["name"]):
            raise RefusalError(409, f"A routine named '{routine['name']}' exists already")
        insert(self.db, "brain_routines", prompt=approval["payload"]["prompt"], created_at=self.second, **routine)
        return self.row("SELECT max(id) routine_id FROM brain_routines") | routine

    def _reword(self, approval: dict, actor: str) -> dict:
        proposal = approval["payload"]
        header, works, fails = self._read(name := proposal["skill_name"])
        header["description"] = proposal["proposed_description"] or header["description"]
        header["version"] += 1
        works, fails = works + proposal["add_what_works"], fails + proposal["add_what_doesnt_work"]
        summary = f"Approved skill update (approval #{approval['id']}): {proposal['rationale']}"
        self._write(name, header, works, fails, summary, f"operator:{actor}")
        version = header["version"]
        return {"skill_name": name, "previous_version": version - 1, "new_version": version}

    def _check_promotion(self, approval: dict, body: dict) -> None:
        if approval["requested_status"] == "live_graduated":
            if (body.get("confirm") or "").strip().upper() != "GO LIVE":
                raise RefusalError(400, 'going live requires the typed confirmation "GO LIVE"')
            if body.get("live_notional_ceiling_usd") is None:
                raise RefusalError(400, "going live requires live_notional_ceiling_usd")
        sql = "SELECT 1 FROM backtest_results WHERE strategy_id = ? AND result_type = 'walk_forward'"
        if self.row(sql, approval["target_id"]) is None:
            cause = "Gate failure: Gauntlet missing required verdict tests: walk_forward"
            raise RefusalError(400, f"Promotion blocked after approval: {cause}")

    def _move(self, approval: dict) -> dict:
        strategy, stage = approval["target_id"], approval["requested_status"]
        before, when = approval["payload"]["current_stage"], self.now.isoformat()
        self.update("strategies", strategy, stage=stage, status=stage, stage_changed_at=when)
        event = {"strategy_id": strategy, "from_state": before, "to_state": stage, "actor": "ui"}
        reason = f"Operator approved (approval #{approval['id']})"
        insert(self.db, "strategy_events", reason=reason, created_at=when, **event)
        return {"strategy_id": strategy, "target_stage": stage}
