"""Swapping which hypothesis is `main` only relabels every output.

Each case draws two hypotheses, locks them once in each order, and takes both studies through the
same steps. The outputs are compared once each hypothesis has a label that is not tied to its place.
"""

import random
import re
from collections import Counter

import pytest

from planner import Study
from planner.record.packet import read_packet
from tests.study.studies import Bench, table
from tests.support import plan_values

pytestmark = pytest.mark.slow

LABELS = ("ALPHA", "BETA")
LABEL = "(?:ALPHA|BETA)"

# These vary between any two studies: ids, clocks, and what tables and figures get by their place.
VARYING = (
    r"sha256:[0-9a-f]{64}|\b[0-9a-f]{4}(-[0-9a-f]{4}){2,}\b|\b[0-9a-f]{12,}\b"
    r"|\d{4}-\d\d-\d\d[ T][\d:]+Z?|[\d.]+ s\b|(?<=Table )\d+|(?<=Figure )\d+|\]\(.*?\)"
)
# A sentence lists the hypotheses in the plan's order, in one of these forms.
LISTS = {
    rf"{LABEL}: (?:not )?\w+": "; ",
    rf"(?:“[a-z ]+”|(?:not )?\w+) for (?:question )?{LABEL}": " and ",
}


def drawn_hypotheses(seed, over_data_sets):
    """The first may be supported and the second is hopeless, so that their verdicts differ."""
    rng, drawn = random.Random(seed), {}
    for number, label in enumerate(LABELS):
        drawn[label] = plan_values(
            question=f"Does it hold for {label}?",
            seed=10 * seed + number,
            splits={"scheme": "kfold", "folds": rng.choice([3, 4])},
            metric={"primary": rng.choice(["accuracy", "f1", "roc_auc"]), "why": "It suits."},
            candidate={"steps": ["tabular", rng.choice(["logistic_regression", "knn"])]},
            success={"min_gain": (0.01, 0.9)[number]},
            datasets=None,
        )
        drawn[label]["data"]["file"] = f"table{number}.csv"
    if over_data_sets:
        drawn["BETA"]["data"]["file"] = None
        drawn["BETA"]["splits"]["folds"] = 5
        drawn["BETA"]["datasets"] = {f"set{n}": {"file": f"table{n}.csv"} for n in range(1, 8)}
    return drawn


class Arrangement:
    """In this study `top` is the label of `main`, and `below` that of `further`."""

    def __init__(self, folder, hypotheses, top, below, changed):
        self.folder, self.top, self.below = folder, top, below
        bench = Bench.create(folder, **hypotheses[top], hypotheses={"further": hypotheses[below]})
        for number in range(8):
            table(200, number).to_csv(bench.data.with_name(f"table{number}.csv"), index=False)
        self.study = study = bench.study
        study.lock()
        self.results = {"run": study.run(jobs=1)}
        if changed:
            place = "" if changed == top else "hypotheses.further."
            bench.set(f"{place}success.min_gain", {"ALPHA": 0.8, "BETA": 0.02}[changed])
            self.results["amend"] = study.amend("The bar was wrong.")
            self.results["run"] = study.run(jobs=1)
            self.results["first run"] = study.result(run=1)
        self.results["status"] = study.status()
        self.results["verify"] = study.verify()
        self.results["reproduce"] = study.reproduce(jobs=1)
        self.results["overview"] = Study.overview(folder)

    def relabelled(self, text):
        # The plan spells a field of `main` without a name, and a lock stores findings and the
        # history of its runs in that spelling.
        text = text.replace("hypotheses.further.", "").replace(" of the hypothesis “further”", "")
        text = text.replace('In hypothesis "further": ', "")
        text = text.replace('In hypothesis "further", ', "In ")
        text = re.sub(r"(Run \d finished: )", r"\1main: ", text)
        text = text.replace(str(self.folder), "FOLDER")
        for name, place, label in (("main", 1, self.top), ("further", 2, self.below)):
            text = re.sub(rf"\b{name}\b(?! (gain|comparison|model))", label, text)
            text = re.sub(rf"(?<=[Qq]uestion ){place}\b", label, text)
        text = re.sub(VARYING, "#", text)
        for item, joint in LISTS.items():
            text = re.sub(
                f"({item}){joint}({item})", lambda m: " & ".join(sorted(m.groups())), text
            )
        return re.sub(" +", " ", text)

    def by_label(self, values):
        """Undo the public JSON's nesting."""
        return {self.top: values, self.below: values["hypotheses"]["further"]}

    def written(self, format, part="full"):
        return self.study.report(format=format, part=part, overwrite=True)


@pytest.fixture(
    scope="module",
    params=[(0, None, False), (1, "ALPHA", False), (2, "BETA", False), (3, "ALPHA", True)],
    ids=["as planned", "one deviates", "the other deviates", "over data sets"],
)
def both(request, tmp_path_factory):
    seed, changed, over_data_sets = request.param
    hypotheses, studies = drawn_hypotheses(seed, over_data_sets), []
    with pytest.MonkeyPatch.context() as patched:
        # Figures would take most of the time, and lines would wrap by the length of a name.
        patched.setattr("planner.report.render.render_html", lambda run: "")
        patched.setattr("planner.report.formats.assets.Assets.draw", lambda *_: None)
        patched.setattr("planner.report.formats.terminal._line_length", lambda: 1000)
        for order in (LABELS, LABELS[::-1]):
            # Each has a journal of its own, so that neither has seen the other's rows.
            patched.setenv("PLANNER_HOME", str(tmp_path_factory.mktemp("home")))
            folder = tmp_path_factory.mktemp("study")
            studies.append(Arrangement(folder, hypotheses, *order, changed))
        yield studies


def lines(text):
    return Counter(text.splitlines())


def assert_alike(both, view):
    one, other = map(view, both)
    assert one and one == other


def test_the_hypotheses_differ_so_that_a_mix_up_would_show(both):
    study = both[0]
    first = study.results.get("first run", study.results["run"])
    assert first.verdict in ("supported", "inconclusive")
    assert first.hypotheses["further"].verdict == "not_supported"
    assert (first.status != first.hypotheses["further"].status) == ("amend" in study.results)


def test_the_terminal(both):
    for command in both[0].results:
        one, other = (lines(each.relabelled(each.results[command].text)) for each in both)
        assert one == other, command


@pytest.mark.parametrize("command", ["run", "reproduce", "status", "verify"])
def test_the_json(both, command):
    of_the_study = {"lock", "head", "report", "next_step", "hypotheses", "deviations"}

    def own(values, keys):
        kept = {key: values[key] for key in keys & values.keys() - of_the_study}
        if "datasets" in kept:
            kept["datasets"] = {n: own(each, each.keys()) for n, each in kept["datasets"].items()}
        return kept

    def view(study):
        values = study.results[command].to_dict()
        keys = values.keys() & values["hypotheses"]["further"].keys()
        found = {label: own(each, keys) for label, each in study.by_label(values).items()}
        assert all({"verdict", "status"} <= each.keys() for each in found.values())
        return study.relabelled(repr(sorted((k, sorted(v.items())) for k, v in found.items())))

    assert_alike(both, view)
    one, other = (s.relabelled(repr(s.results[command].to_dict()["deviations"])) for s in both)
    assert one == other


def sections(text, marks):
    """Give each heading's text. Its place among the others follows the plan's order."""
    pieces = re.split(rf"^{marks} (.*)\n", text, flags=re.MULTILINE)
    bodies = (body.strip() for body in pieces[2::2])
    return pieces[0], dict(zip(pieces[1::2], bodies, strict=True))


def test_the_report(both):
    def view(study):
        text = study.relabelled(study.written("md").path.read_text("utf-8"))
        opening, parts = sections(text, "##")
        title = f"\n# Does it hold for {study.top}?\n"
        assert title in opening
        opening = opening.replace(title, "")
        assert list(parts)[:2] == [f"Hypothesis: {study.top}", f"Hypothesis: {study.below}"]
        return parts | {"opening": lines(opening), "The record": lines(parts["The record"])}

    assert_alike(both, view)


def test_the_chapter(both):
    """What the questions share is said where it first comes up, so only their own is compared."""

    def view(study):
        text = study.written("md", "chapter").path.read_text("utf-8")
        head, overview, rest = text.partition("### Overview")
        for place, label in enumerate((study.top, study.below), 1):
            rest = rest.replace(f"\n| {place} |", f"\n| {label} |", 1)
        body, _, references = (head + overview + rest).partition("## References")
        found = sections(study.relabelled(body), "###")[1]
        view = {
            title: re.findall(r"(?m)^(?:Averaged over|The gain of|The mean gain of).*", text)
            for title, text in found.items()
            if title.startswith("Question")
        }
        assert all(len(paragraphs) == 2 for paragraphs in view.values())
        assert len(view) == 2
        for title in ("Overview", "Registration and software"):
            view[title] = lines(found[title].replace(". ", ".\n"))
        return view | {"references": lines(references)}

    assert_alike(both, view)


def test_the_macros(both):
    def view(study):
        (path,) = (file for file in study.written("tex").files if file.name == "macros.tex")
        # LaTeX is told where it may break a long word.
        text = re.sub(r"\\(penalty900|allowbreak)\{\}", "", path.read_text("utf-8"))
        macros = re.findall(r"\\newcommand\{\\study(Further)?(\w+)\}(.*)", text)
        return {
            (study.below if further else study.top, name): study.relabelled(value)
            for further, name, value in macros
        }

    assert_alike(both, view)


def test_the_packet(both):
    def view(study):
        body = read_packet(study.study.packet(study.folder / "sent.packet").path).body
        page = "\n".join(" | ".join(line) for line in body.result.page)
        return body.awaits, lines(study.relabelled("\n".join([page, *body.history])))

    assert_alike(both, view)
