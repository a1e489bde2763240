"""Train a recipe, score the test split, and print each model's macro AUC by scikit-learn.

  accuracy.py DATA RUN [train flags...]

DATA has test.csv, or class folders under test/.
"""

import json
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
from sklearn.metrics import roc_auc_score

BINARY = Path(__file__).resolve().parent.parent / "bin/currimae"


def test_labels(data: Path) -> pd.DataFrame:
    if (data / "test.csv").exists():
        return pd.read_csv(data / "test.csv", index_col="path").rename(index=lambda path: str(data / path))
    files = sorted((data / "test").glob("*/*"))
    return pd.get_dummies(pd.Series({str(file): file.parent.name for file in files}))


def main(data: Path, run: Path, flags: list[str]) -> None:
    start = time.perf_counter()
    subprocess.run([BINARY, "train", "--data", data, "--out", run, *flags], check=True)
    print(f"\ntrain took {(time.perf_counter() - start) / 60:.1f} min")
    labels, results = test_labels(data), run / "test-scores.csv"
    models = [model["name"] for model in json.loads((run / "bundle/manifest.json").read_text())["models"]]
    choices = [f"--model={model}" for model in models]
    subprocess.run([BINARY, "score", "--accept-all", "--overwrite", "--bundle", run / "bundle", "--out", results, *choices, data / "test"],
                   check=True)
    scores = pd.read_csv(results, index_col=["model", "path"])
    for model in models:
        print(f"{model:12} test macro AUC {roc_auc_score(labels, scores.loc[model].loc[labels.index, labels.columns]):.3f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]), sys.argv[3:])
