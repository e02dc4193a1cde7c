"""The caller, its retries and its log, without a study around them."""

import socket
from contextlib import closing
from types import SimpleNamespace
from urllib.error import HTTPError, URLError

import pytest
from hypothesis import given
from hypothesis import strategies as st

from planner.core.calls import CallAnswer
from planner.core.credentials import keys_in, line_with_key, without_keys
from planner.core.errors import FitError
from planner.execute import retries
from planner.execute.call_worker import Function
from planner.execute.caller import Call, Caller
from planner.record.call_log import CallLog, Chain, read_chain

JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(-1e9, 1e9) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=4,
)


def function(source, **keys):
    return Function("A", "candidate", "a.py:f", {"a.py": source.encode()}, **keys)


def calls(count):
    return [Call((n,), 0, f"item {n}") for n in range(count)]


def outputs(source, count, log=None, **keys):
    with closing(Caller(log)) as caller:
        next(caller.one_by_one(function(source, **keys), calls(count)))
        return [each.output for each in caller.answers(function(source, **keys), calls(count))]


def chain_of(values):
    chain = Chain("origin")
    for n, value in enumerate(values):
        chain.add(str(n), CallAnswer(value))
    return chain


@given(st.lists(JSON, max_size=4), st.data())
def test_a_log_reads_back_and_shows_any_changed_byte_or_cut(values, data):
    text = chain_of(values).text()
    for stored in (text, text.replace(b"\n", b"\r\n"), text + b'{"call": "half a li'):
        read = read_chain(stored, "origin")
        assert read.is_whole and [each.output for each in read.answers.values()] == values
    place = data.draw(st.integers(0, len(text) - 2))
    assert not read_chain(text[:place], "origin").is_whole
    changed = text[:place] + bytes([text[place] ^ 1]) + text[place + 1 :]
    assert not read_chain(changed, "origin").is_whole
    assert not read_chain(text, "another run").is_whole


def test_a_kill_between_a_line_and_its_count_loses_nothing():
    text = chain_of("ab").count_line() + b"".join(chain_of("abc").lines)
    read = read_chain(text, "origin")
    assert read.is_whole and len(read.answers) == 3


def status(code, **headers):
    return HTTPError("", code, "", headers, None)


def wrapped(inner):
    outer = URLError(inner)
    outer.__context__ = inner
    return outer


def of_a_client(name, code=None):
    fault = type(name, (Exception,), {})()
    fault.response = SimpleNamespace(status_code=code, headers={"Retry-After": "20"})
    return fault


def test_only_passing_errors_are_retried():
    passing = [status(429), status(503), TimeoutError(), wrapped(ConnectionRefusedError())]
    passing += [wrapped(socket.gaierror()), of_a_client("APITimeoutError"), of_a_client("E", 529)]
    lasting = [status(400), status(401), KeyError("LLM_KEY"), of_a_client("ConnectError", 403)]
    assert all(map(retries.will_pass, passing)) and not any(map(retries.will_pass, lasting))


def test_the_wait_doubles_and_heeds_the_server():
    for made, wait in {0: 0.5, 1: 1, 6: 32, 7: 60, 5000: 60}.items():
        assert wait <= retries.seconds_to_wait(status(503), made) <= 1.25 * wait
    assert 20 <= retries.seconds_to_wait(of_a_client("RateLimitError", 429), 0) < 21
    assert retries.seconds_to_wait(status(429, **{"Retry-After": "soon"}), 0) < 1


def test_keys_are_told_from_ordinary_words():
    environment = {
        "OPENAI_API_KEY": "abc/123+def\n",
        "PROXY": "http://me:pa55word9@host",
        "LOCAL_KEY": "anything",
        "MAX_TOKENS": "100000000",
        "GIT_AUTHOR_NAME": "A very long name indeed",
    }
    keys = keys_in(environment)
    said = {"abc/123+def": ["?k=abc%2F123%2Bdef", "pa55word9", "anything", "100000000", 5]}
    clean = {"<OPENAI_API_KEY>": ["?k=<OPENAI_API_KEY>", "<PROXY>", "anything", "100000000", 5]}
    assert without_keys(said, keys) == clean and "GIT_AUTHOR_NAME" not in keys.values()
    assert line_with_key("sk-learn-is-a-library-with-a-long-name\nk = 'sk-" + "aB3" * 12, {}) == 2


def test_async_calls_share_a_loop_and_keep_to_the_limit():
    source = """
import asyncio
busy, loops = 0, set()
async def f(n):
    global busy
    loops.add(asyncio.get_running_loop())
    busy += 1
    await asyncio.sleep(0.05)
    seen, busy = busy, busy - 1
    print("noise")
    return n, seen, len(loops)
"""
    numbers, busy, loops = zip(*outputs(source, 13, concurrency=4), strict=True)
    assert (numbers, max(busy), max(loops)) == (tuple(range(13)), 4, 1)


@pytest.mark.slow
def test_global_random_numbers_do_not_depend_on_a_stop(tmp_path):
    source = "import numpy\ndef f(n):\n    return numpy.random.rand(1)"
    log = CallLog(tmp_path / "log", Chain(""), {})
    outputs(source, 3, log)
    resumed = outputs(source, 6, log)
    assert resumed == outputs(source, 6) and len({each[0] for each in resumed}) == 6


def test_failures_of_items_are_scored_but_an_outage_is_not(tmp_path):
    source = "def f(n):\n    assert n not in (0, *range(3, 15), 19)\n    return n"
    expected = [n if n in (1, 2, 15, 16, 17, 18) else None for n in range(20)]
    assert outputs(source, 20, may_fail=True, concurrency=3) == expected

    source = "left = [4, 3, 2, 1]\ndef f(n):\n    return left.pop()"
    log = CallLog(tmp_path / "log", Chain(""), {})
    with pytest.raises(FitError, match="these failures are not scored"):
        outputs(source, 7, log, may_fail=True)
    assert [each.output for each in log.answers.values()] == [1, 2, 3, 4]


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ("return {n}", "It returned a set"),
        ("import os; os._exit(3)", "died"),
        ("return open('unlisted.txt').read()", r"a\.py, line 2\) The code sees only"),
    ],
)
def test_a_broken_function_is_named(body, said):
    with pytest.raises(FitError, match=said):
        outputs(f"def f(n):\n    {body}", 2, may_fail=True)
