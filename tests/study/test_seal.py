"""What `seal` gives the student, and what it keeps from them."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr

from planner import InputError, Study
from tests.study.sealed import Keeper
from tests.study.studies import table


def student_table(keeper):
    return pd.read_csv(keeper.top / "student/data.csv")


def test_every_row_keeps_its_label_and_no_order_survives(tmp_path):
    frame = table(400).sort_values("y", ignore_index=True)
    keeper = Keeper.sealing(tmp_path / "one", None, frame, test_size=0.3)
    given, kept = student_table(keeper), json.loads(keeper.labels.read_text())
    assert given.y.isna().equals(given.split == "test") and keeper.sealed.findings == ()
    original = given.drop(columns="y").merge(frame.reset_index(), validate="1:1")
    assert list(original.y[given.split == "test"]) == kept["labels"]
    assert given.y.dropna().equals(original.y[given.split == "train"])
    shares = (original.split == "test").groupby(original.y).mean()
    assert np.allclose(shares, 0.3, atol=0.005)
    # Six standard errors, since the order is drawn in secret and no seed can fix it.
    assert abs(spearmanr(original["index"], np.arange(400)).statistic) < 0.3
    other = student_table(Keeper.sealing(tmp_path / "two", None, frame, test_size=0.3))
    assert not other.a.equals(given.a)
    handed_over = sorted(file.name for file in (keeper.top / "student").iterdir())
    assert handed_over == [".gitignore", "data.csv", "seal.json"]
    assert kept["salt"] not in (keeper.top / "student/seal.json").read_text()


@pytest.mark.parametrize("seed", range(5))
def test_groups_stay_whole_and_every_class_has_a_training_row(tmp_path, seed):
    random = np.random.default_rng(seed)
    frame = table(90, seed).assign(person=random.integers(0, 15, 90))
    frame.loc[frame.person == frame.person[0], "y"] = "rare"
    given = student_table(Keeper.sealing(tmp_path / "k", None, frame, group="Person"))
    assert given.groupby("person").split.nunique().max() == 1
    assert set(given.y.dropna()) == {"yes", "no", "rare"} and set(given.split) == {"train", "test"}


GIVEAWAYS = {
    "a copy in other words": lambda f: f.y.map({"yes": "sick", "no": "well"}),
    "a number": lambda f: (f.y == "yes") * 10 + f.c / 10,
    "filled for one class": lambda f: f.c.where(f.y == "yes"),
    "the row number of a sorted file": lambda f: f.y.rank(method="first"),
    "an id that counts within classes": lambda f: f.y.rank(method="first").map("P{:04.0f}".format),
    "a path": lambda f: f.y + "/" + f.index.astype(str) + ".png",
    "a name that ends in the label": lambda f: "scan_" + f.index.astype(str) + "_" + f.y + ".png",
}


@pytest.mark.parametrize("kind", GIVEAWAYS)
def test_a_column_that_gives_the_labels_away_stops_the_seal(tmp_path, kind):
    frame = table(200).assign(extra=GIVEAWAYS[kind])
    with pytest.raises(InputError, match=r"(?s)--drop.*--keep extra") as refused:
        Keeper.sealing(tmp_path / "one", None, frame)
    found = [(f.code, f.field, f.blocks) for f in refused.value.findings]
    assert found == [("seal.giveaway", "extra", True)]
    assert [file.name for file in (tmp_path / "one").iterdir()] == ["all.csv"]
    assert "extra" in student_table(Keeper.sealing(tmp_path / "kept", None, frame, keep="extra"))
    mended = Keeper.sealing(tmp_path / "two", None, frame, drop="extra")
    assert mended.sealed.findings == () and "extra" not in student_table(mended)


def test_parts_of_the_target_stop_the_seal(tmp_path):
    frame = table(200).eval("y = a + b + c")
    with pytest.raises(InputError, match="Together"):
        Keeper.sealing(tmp_path / "sum", None, frame)
    assert Keeper.sealing(tmp_path / "less", None, frame, drop="c").sealed.task == "regression"


@pytest.mark.parametrize("repeated", [1, 100, 200])
def test_copies_of_a_row_stay_on_one_side(tmp_path, repeated):
    keeper = Keeper.sealing(tmp_path / "k", None, pd.concat([table(200), table(200)[:repeated]]))
    given = student_table(keeper)
    assert given.groupby(["a", "b", "c"]).split.nunique().max() == 1
    assert (given.drop_duplicates().split == "test").mean() == pytest.approx(0.25, abs=0.01)
    assert keeper.sealed.findings == ()


def test_copies_with_another_label_are_named(tmp_path):
    flipped = table(200)[:100].replace({"y": {"yes": "no", "no": "yes"}})
    keeper = Keeper.sealing(tmp_path / "k", None, pd.concat([table(200), flipped]))
    assert [finding.code for finding in keeper.sealed.findings] == ["seal.repeated_rows"]


@pytest.mark.parametrize(
    ("frame", "options", "said"),
    [
        (table(), {"test_size": 25}, "a share of the rows"),
        (table(), {"test_size": 0.001}, "No split"),
        (table(), {"group": "sight"}, "site"),
        (table(), {"drop": ["y"]}, "different columns"),
        (table(), {"task": "regression"}, "does not hold numbers"),
        (table().assign(Split=1), {}, "--drop Split"),
        (table().assign(y=[None, *table().y[1:]]), {}, "empty on line 2"),
        (table().assign(y=["Yes", *table().y[1:]]), {}, '"Yes"'),
        (table().assign(y=["NA", *range(89)]), {}, '"NA"'),
        (table().assign(y=["NA", *[0, 1] * 44, 1]), {}, '"NA"'),
        (table().assign(y="yes"), {}, "one value"),
    ],
)
def test_refusals_write_nothing(tmp_path, frame, options, said):
    with pytest.raises(InputError, match=said):
        Keeper.sealing(tmp_path / "keeper", None, frame, **options)
    assert [file.name for file in (tmp_path / "keeper").iterdir()] == ["all.csv"]


def test_a_seal_is_never_overwritten(tmp_path):
    keeper = Keeper.sealing(tmp_path / "keeper", None)
    with pytest.raises(InputError, match="never overwritten"):
        Study.seal(keeper.top / "all.csv", target="y", out=keeper.top)
