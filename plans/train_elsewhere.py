"""Stands in for another machine: fills in the score sheet that external.yaml exports."""

import sys
from pathlib import Path

import pandas as pd
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler


def main(export: Path) -> None:
    features = pd.read_csv(Path(__file__).parent / "data" / "sensors.csv").drop(columns="failed")
    folds, sheet = pd.read_csv(export / "folds.csv"), pd.read_csv(export / "scores.csv")
    for (seed, fold, inner), lines in sheet.groupby(["seed", "fold", "inner"]):
        # A plan that tunes a threshold asks for the inner folds too.
        part = f"fold{fold}_inner{inner}" if inner else f"fold{fold}"
        train = folds[folds[part] == "train"]
        network = MLPClassifier((8,), solver="lbfgs", alpha=1, max_iter=1000, random_state=seed)
        model = make_pipeline(StandardScaler(), network)
        model.fit(features.iloc[train["row"]], train["truth"])
        sheet.loc[lines.index, "score"] = model.predict_proba(features.iloc[lines["row"]])[:, 1]
    sheet.to_csv(export / "scores.csv", index=False)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
