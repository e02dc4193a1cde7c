import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from planner.core.errors import PlanError
from planner.plan import yaml_text


def load(text):
    return yaml_text.load(text if isinstance(text, bytes) else text.encode(), "p.yaml")


@pytest.mark.parametrize(
    ("written", "value"),
    [
        ("1e-3", 0.001),
        ("5E2", 500.0),
        (".5", 0.5),
        ("1", 1),
        ("1.0", 1.0),
        ("010", 10),
        ("0x1F", 31),
        ("yes", "yes"),
        ("no", "no"),
        ("off", "off"),
        ("True", True),
        ("~", None),
        ("'1'", "1"),
        ("12:30", "12:30"),
        ("2024-01-02", "2024-01-02"),
        ("5x2", "5x2"),
        ("cafe\u0301", "caf\u00e9"),
    ],
)
def test_scalars_follow_yaml_1_2(written, value):
    loaded = load(f"key: {written}").value["key"]
    assert loaded == value
    assert type(loaded) is type(value)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("a: 1\nb: 2\na: 3", 'p.yaml:3: The key "a" appears twice, first on line 1'),
        ("caf\u00e9: 1\ncafe\u0301: 2", "p.yaml:2: The key"),
        ("a: 1\nb: .inf", "p.yaml:2: .inf is not a finite number"),
        ("a: .NaN", "not a finite number"),
        ("a: 1e999", "not a finite number"),
        ("a: " + "9" * 5000, "not a finite number"),
        ("[a]: 1", "A key must be plain text"),
    ],
)
def test_faults_that_leave_the_rest_readable(text, said):
    assert said in str(load(text).problems[0])


BOMB = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 12)
)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("a: 1\nb: !!python/object/apply:os.getcwd []", "p.yaml:2: The tag !!python"),
        ("a: !!str 1", "The tag !!str"),
        ("a:\n\tb: 1", "Indent with spaces"),
        ("question: Is it so: yes or no?", "quotation marks"),
        ("a: 1\n---\nb: 2", "not valid YAML"),
        ("a: caf\u00e9".encode("cp1252") + b"\nb: 1", "UTF-8"),
        ("a:\u00a01\nb: 2", "no-break spaces"),
        ("```yaml\na: 1\n```", "backticks"),
        ("[" * 100 + "]" * 100, "limit of 30 levels"),
        ("[" * 100_000, "limit of 30 levels|maximum nesting depth"),
        ("a: &a [*a]", "limit of 30 levels"),
        (BOMB, "limit of 100,000 values"),
        ("#" * 1_000_001, "limit of 1,000,000 bytes"),
    ],
    ids=lambda value: str(value)[:25],
)
def test_refusals(text, said):
    with pytest.raises(PlanError, match=said):
        load(text)


def test_anchors_and_merges_work():
    text = "base: &base {a: 1, b: 2}\nsame: *base\nother: {<<: *base, b: 3}"
    value = load(text).value
    assert value["same"] == {"a": 1, "b": 2}
    assert value["other"] == {"a": 1, "b": 3}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_byte_order_mark_and_crlf_change_nothing(encoding):
    assert load("a: é\r\nb: 2\r\n".encode(encoding)).value == {"a": "é", "b": 2}


TRICKY = st.sampled_from(["yes", "1e-3", "010", "null", "", "<<", "0o7", " a", "a\nb", "\x85", "é"])
SCALARS = (
    TRICKY
    | st.text(st.characters(max_codepoint=0x2FF))
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.booleans()
    | st.none()
)


@pytest.mark.slow
@given(st.recursive(SCALARS, lambda v: st.lists(v) | st.dictionaries(TRICKY | st.integers(), v)))
def test_dumped_values_come_back_with_their_types_under_both_yaml_versions(value):
    text = yaml_text.dump({"value": value})
    assert repr(load(text).value["value"]) == repr(value)
    assert repr(yaml.safe_load(text)["value"]) == repr(value)
