"""Routing, through the real SDKs, against a local server."""

import logging
import sys
from datetime import UTC, datetime, timedelta

import pytest
from msgspec.structs import replace

from forven_tui.llm.calls import Answer, CallResult, Prompt, UnusableAnswerError
from forven_tui.llm.router import Router
from forven_tui.llm.settings import ModelsSettings, Provider
from tests.llm.fake_provider import KEY, KEY_VARIABLE, FakeProvider, Response, fails, running_provider, says

NOW = datetime(2026, 3, 2, 12, tzinfo=UTC)
both_apis = pytest.mark.parametrize("api", ["openai", "anthropic"])


def not_empty(text: str) -> str:
    if not text:
        raise UnusableAnswerError("the answer is empty")
    return text


PROMPT = Prompt("Be brief.", "The facts.", not_empty)


def ask(*providers: Provider, timeout: float = 30) -> list[Answer]:
    router = Router(ModelsSettings(providers, timeout_seconds=timeout), lambda: NOW)
    return list(router.attempts(PROMPT, auxiliary=False))


@both_apis
def test_the_first_provider_answers_and_is_paid_for(fake: FakeProvider, api: str) -> None:
    fake.script.append(says(api, "Fine."))
    (answer,) = ask(fake.provider("first", api), fake.provider("second"))
    assert (answer.text, answer.call.input_tokens, answer.call.output_tokens) == ("Fine.", 1000, 200)
    assert answer.call.cost_usd == pytest.approx(0.005)
    assert not answer.call.estimated
    (request,) = fake.requests
    assert (request["model"], request["max_tokens"]) == ("first-model", 2000)
    assert KEY in request["headers"]


@both_apis
@pytest.mark.parametrize(
    ("response", "result"),
    [
        (fails(429), CallResult.RATE_LIMITED),
        (fails(429, type="insufficient_quota"), CallResult.OUT_OF_CREDIT),
        (fails(400, "Your credit balance is too low to access the Anthropic API."), CallResult.OUT_OF_CREDIT),
        (fails(400, "You have reached your specified API usage limits."), CallResult.OUT_OF_CREDIT),
        (fails(400, "The prompt is too long."), CallResult.REQUEST_REFUSED),
        (fails(402), CallResult.OUT_OF_CREDIT),
        (fails(500), CallResult.UNREACHABLE),
        (fails(529), CallResult.UNREACHABLE),
        (Response(b"<html>Bad gateway</html>", 502), CallResult.UNREACHABLE),
        (fails(401), CallResult.KEY_REFUSED),
        (fails(404), CallResult.REQUEST_REFUSED),
        (fails(307, headers={"Location": "/elsewhere"}), CallResult.REQUEST_REFUSED),
        (Response(b'{"choices": ['), CallResult.UNUSABLE),
        (Response(b"\xff\xfe\xfd"), CallResult.UNUSABLE),
        (Response(b"<html>", headers={"Content-Type": "text/html"}), CallResult.UNUSABLE),
        (Response(None), CallResult.UNUSABLE),
        (Response([]), CallResult.UNUSABLE),
        (Response({"choices": [], "content": [], "usage": {"input_tokens": "many"}}), CallResult.UNUSABLE),
        (
            Response({"choices": [{"message": {"content": 5}}], "content": [{"type": "text", "text": 5}]}),
            CallResult.UNUSABLE,
        ),
    ],
)
def test_a_failure_falls_back_without_a_hidden_retry(
    fake: FakeProvider, api: str, response: Response, result: CallResult
) -> None:
    fake.script.extend([response, says("openai", "Fine.")])
    failed, answered = ask(fake.provider("first", api), fake.provider("second"))
    assert (failed.call.result, failed.text) == (result, "")
    assert answered.text == "Fine."
    assert [request["model"] for request in fake.requests] == ["first-model", "second-model"]


@both_apis
def test_silence_and_a_closed_port_are_unreachable(fake: FakeProvider, api: str) -> None:
    with running_provider() as stopped:
        gone = stopped.provider("gone", api)
    fake.script.append(Response(silent=True))
    answers = ask(fake.provider("silent", api), gone, timeout=0.2)
    assert [answer.call.message for answer in answers] == ["no answer in time", "could not connect"]
    assert [(answer.call.output_tokens, answer.call.estimated) for answer in answers] == [(2000, True), (0, False)]
    assert [answer.call.cost_usd for answer in answers] == [pytest.approx(0.020015), 0]


@both_apis
def test_an_answer_cut_short_is_unusable_but_paid_for(fake: FakeProvider, api: str) -> None:
    fake.script.append(says(api, "It was the", finished=False))
    (answer,) = ask(fake.provider("only", api))
    assert (answer.call.result, answer.text) == (CallResult.UNUSABLE, "")
    assert answer.call.cost_usd == pytest.approx(0.005)


@both_apis
@pytest.mark.parametrize("reason", ["tool_calls", "error", "insufficient_system_resource", "refusal", "stop", "eos"])
def test_only_a_normal_end_gives_an_answer(fake: FakeProvider, api: str, reason: str) -> None:
    response = says(api, "Fine.")
    response.body["stop_reason"] = response.body.get("choices", [{}])[0]["finish_reason"] = reason
    fake.script.append(response)
    (answer,) = ask(fake.provider("only", api))
    assert answer.text == ("Fine." if reason in ("stop", "eos") else "")


@pytest.mark.parametrize(("completion", "total", "billed"), [(200, 1900, 900), (200, 1000, 200), (None, 1300, 300)])
def test_reasoning_that_shows_only_in_the_total_is_paid_for(
    fake: FakeProvider, completion: int | None, total: int, billed: int
) -> None:
    response = says("openai", "Fine.")
    response.body["usage"] |= {"completion_tokens": completion, "total_tokens": total}
    fake.script.append(response)
    (answer,) = ask(fake.provider("only"))
    assert (answer.call.output_tokens, answer.call.cost_usd) == (billed, pytest.approx(0.003 + billed / 100_000))


@both_apis
def test_missing_usage_is_estimated(fake: FakeProvider, api: str) -> None:
    fake.script.append(says(api, "Fine.", usage=False))
    (answer,) = ask(fake.provider("only", api))
    assert (answer.call.input_tokens, answer.call.output_tokens, answer.call.estimated) == (5, 2, True)


@pytest.mark.parametrize(
    ("retry_after", "seconds"),
    [("120", 120), ("Mon, 02 Mar 2026 12:05:00 GMT", 300), ("soon", 60), ("nan", 60), ("-5", 60), ("9999999", 86400)],
)
def test_a_rate_limited_provider_rests_as_long_as_it_asks(fake: FakeProvider, retry_after: str, seconds: int) -> None:
    now = NOW
    router = Router(ModelsSettings((fake.provider("only"),)), lambda: now)
    fake.script.extend([fails(429, headers={"Retry-After": retry_after}), says("openai", "Fine.")])
    list(router.attempts(PROMPT, auxiliary=False))
    now += timedelta(seconds=seconds - 1)
    assert list(router.attempts(PROMPT, auxiliary=False)) == []
    now += timedelta(seconds=1)
    assert [answer.text for answer in router.attempts(PROMPT, auxiliary=False)] == ["Fine."]


def test_auxiliary_work_never_reaches_the_dearer_list(fake: FakeProvider) -> None:
    settings = ModelsSettings((fake.provider("dear"), fake.provider("cheap")), auxiliary=("cheap",))
    answers = Router(settings, lambda: NOW).attempts(PROMPT, auxiliary=True)
    assert [answer.call.provider for answer in answers] == ["cheap"]


def test_a_reasoning_model_gets_the_limit_under_its_newer_name(fake: FakeProvider) -> None:
    fake.script.extend([fails(400, param="max_tokens"), says("openai", "Fine.")])
    assert [answer.text for answer in ask(fake.provider("only"))] == ["Fine."]
    assert fake.requests[1]["max_completion_tokens"] == 2000


@both_apis
def test_no_key_reaches_a_log_or_a_record(fake: FakeProvider, api: str, caplog: pytest.LogCaptureFixture) -> None:
    caplog.set_level(logging.DEBUG)
    fake.script.extend([fails(401, f"Wrong key {KEY[:12]}***"), fails(400, f"Bad {KEY}"), says(api, f"Yours: {KEY}")])
    answers = ask(*(fake.provider(name, api) for name in "abc"))
    assert [answer.call.message for answer in answers[:2]] == ["HTTP 401: the key was refused", "HTTP 400: Bad [key]"]
    assert answers[2].text == "Yours: [key]"
    assert caplog.text
    assert KEY[:12] not in caplog.text + repr(answers)


@both_apis
def test_the_official_key_is_not_sent_to_another_address(
    fake: FakeProvider, api: str, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.setenv(f"{api.upper()}_API_KEY", KEY)
    ask(fake.provider("local", api, key_env=""))
    assert KEY not in fake.requests[0]["headers"]


@both_apis
@pytest.mark.parametrize("name", ["X-Gateway-Token", "Authorization", "authorization", "X-Api-Key", "x-api-key"])
def test_the_environments_headers_are_not_sent_to_another_address(fake: FakeProvider, api: str, name, monkeypatch):
    monkeypatch.setenv(f"{api.upper()}_CUSTOM_HEADERS", f"X-Team: private-team\n {name} : private-token\nno colon")
    monkeypatch.setenv("OPENAI_ORG_ID", "private-organisation")
    monkeypatch.setenv("OPENAI_PROJECT_ID", "private-project")
    fake.script.append(says(api, "Fine."))
    assert [answer.text for answer in ask(fake.provider("local", api))] == ["Fine."]
    assert "private" not in fake.requests[0]["headers"]
    assert fake.requests[0]["headers"].count(KEY) == 1


@both_apis
def test_the_environments_headers_go_to_the_environments_address(fake: FakeProvider, api, without_proxies):
    provider = fake.provider("gateway", api)
    without_proxies.setenv(f"{api.upper()}_BASE_URL", provider.base_url)
    without_proxies.setenv(f"{api.upper()}_CUSTOM_HEADERS", "X-Gateway-Token: private-token")
    fake.script.append(says(api, "Fine."))
    ask(replace(provider, base_url=""))
    assert "private-token" in fake.requests[0]["headers"]


@pytest.mark.parametrize(("key", "problem"), [("", "is not set"), ("sk-a\nb", "holds a space"), ("sk-é", "holds a")])
def test_a_missing_or_mangled_key_is_named_not_sent(
    fake: FakeProvider, monkeypatch: pytest.MonkeyPatch, key: str, problem: str
) -> None:
    monkeypatch.setenv(KEY_VARIABLE, key)
    provider = fake.provider("only")
    assert ask(provider) == []
    assert f"{KEY_VARIABLE} {problem}" in str(Router(ModelsSettings(), lambda: NOW).obstacle(provider))


@pytest.mark.parametrize("change", [{"key_env": KEY}, {"base_url": f"https://me:{KEY}@127.0.0.1/v1"}, {"api": KEY}])
def test_a_key_pasted_into_the_settings_is_refused_without_being_shown(change: dict[str, str]) -> None:
    with pytest.raises(ValueError, match=next(iter(change))) as refused:
        Provider(**{"name": "name", "api": "openai", "model": "model", "input_price": 0, "output_price": 0} | change)
    assert KEY not in str(refused.value)


@pytest.mark.parametrize("address", ["127.0.0.1:80a", "127.0.0.1:99999", "[::1", ":8080"])
def test_a_malformed_address_is_refused_with_the_settings(address: str) -> None:
    with pytest.raises(ValueError, match="base_url"):
        Provider("local", "openai", "model", 0, 0, f"http://{address}/v1")


@both_apis
def test_a_proxy_never_sees_a_call_to_loopback(fake: FakeProvider, api: str, without_proxies) -> None:
    fake.script.append(says(api, "Fine."))
    with running_provider() as proxy:
        without_proxies.setenv("http_proxy", f"http://127.0.0.1:{proxy.server_port}")
        assert [answer.text for answer in ask(fake.provider("first", api))] == ["Fine."]
    assert proxy.requests == []


@both_apis
@pytest.mark.parametrize("proxy", ["socks5://127.0.0.1:{}", "ftp://me:secret@127.0.0.1:{}", "http://127.0.0.1:{}a"])
def test_an_unusable_proxy_fails_that_provider_alone(fake: FakeProvider, api: str, proxy: str, without_proxies) -> None:
    without_proxies.setitem(sys.modules, "socksio", None)
    without_proxies.setenv("all_proxy", proxy.format(fake.server_port))
    fake.script.append(says(api, "Fine."))
    remote = replace(fake.provider("remote", api), base_url="http://provider.invalid")
    failed, answered = ask(remote, fake.provider("local", api))
    assert (failed.call.result, failed.call.cost_usd, answered.text) == (CallResult.UNREACHABLE, 0, "Fine.")
    assert "proxy" in failed.call.message
    assert "secret" not in failed.call.message


def test_a_short_stand_in_key_is_not_cut_out_of_words(fake: FakeProvider, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv(KEY_VARIABLE, "x")
    fake.script.append(says("openai", "Fix the exit. Your key is x."))
    assert [answer.text for answer in ask(fake.provider("first"))] == ["Fix the exit. Your key is [key]."]
