"""Under a split by time, every output words the claim for the period that was tested."""

import pytest

from planner import Study
from tests.study.studies import Bench, table

PERIOD = "the period that was tested"
BY_TIME = {"scheme": "time", "order_by": "day", "folds": 3}


def flat(text):
    return " ".join(text.split())


def finish(top, **sections):
    bench = Bench.create(top, **sections)
    bench.save(table(120).assign(day=range(120)))
    bench.study.lock()
    return bench, bench.study.run(jobs=1)


@pytest.fixture(scope="module")
def by_time(tmp_path_factory):
    return finish(tmp_path_factory.mktemp("time"), splits=BY_TIME)


def test_the_terminal_and_the_report_say_so(by_time):
    _, result = by_time
    for text in (result.text, result.report.read_text("utf-8")):
        assert f"for {PERIOD}" in flat(text) and f"In {PERIOD}, the " in flat(text)


def test_every_command_and_its_json_say_so(by_time):
    bench, result = by_time
    for each in (result, bench.study.status(), bench.study.verify()):
        assert each.to_dict()["scope"] == PERIOD and f"for {PERIOD}" in flat(each.text)
    assert all(PERIOD in clause.rule for clause in result.clauses)


def test_the_chapter_says_so(by_time):
    text = flat(by_time[0].study.report(format="md", part="chapter").path.read_text("utf-8"))
    assert f"The hypothesis concerned {PERIOD}" in text
    assert f"for {PERIOD}." in text[text.index("Overall, the") :]


def test_the_page_and_the_packet_say_so(by_time, tmp_path):
    bench = by_time[0].copy_to(tmp_path / "copy")
    assert "The claim is about the period that is tested" in flat(bench.study.show().text)
    assert f"In {PERIOD}, " in flat(
        Study(bench.study.packet(out=tmp_path / "sent.packet").path).show().text
    )


def test_the_macros_say_so(by_time, tmp_path):
    files = by_time[0].study.report(out=tmp_path / "report.tex").files
    lines = next(path for path in files if path.name == "macros.tex").read_text().splitlines()
    for name in ("Verdict", "Result"):
        assert PERIOD in next(line for line in lines if f"\\study{name}}}" in line)


def test_only_the_hypothesis_that_is_split_by_time_is_limited(tmp_path):
    later = {"question": "And later?", "splits": BY_TIME}
    _, result = finish(tmp_path, hypotheses={"later": later})
    assert f'"later" is a claim about {PERIOD}' in flat(result.text)
    assert flat(result.text).count(PERIOD) == 1
    assert (result.scope, result.hypotheses["later"].scope) == ("", PERIOD)
