"""scikit-learn's figures for each model, from eval's file of scores and the label file."""

import json
import sys
from pathlib import Path

import pandas as pd
from sklearn import metrics

question = json.load(sys.stdin)
scores = pd.read_csv(question["scores"]).dropna(subset="frame")
labels = pd.read_csv(question["labels"], index_col="path")[question["classes"]]
answer = {}
for model, rows in scores.groupby("model"):
    truth, score = labels.loc[[Path(path).name for path in rows["path"]]], rows[question["classes"]].astype("float32")
    present = truth.columns[truth.any()]
    answer[model] = {}
    for average in "weighted", "macro":
        precision, recall, f1, _ = metrics.precision_recall_fscore_support(truth, score >= 0.5, average=average, zero_division=0)
        answer[model][average] = {"auc": metrics.roc_auc_score(truth[present], score[present], average=average),
                                  "auprc": metrics.average_precision_score(truth[present], score[present], average=average),
                                  "sensitivity": recall, "precision": precision, "f1": f1}
json.dump(answer, sys.stdout)
