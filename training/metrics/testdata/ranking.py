"""scikit-learn's AUC and average precision: for each class, then weighted, then macro."""

import json
import sys

import numpy as np
from sklearn.metrics import average_precision_score, roc_auc_score

question = json.load(sys.stdin)
labels = np.array(question["labels"])
scores = np.array(question["scores"]).reshape(labels.shape)
columns = [np.hstack([measure(labels, scores, average=average) for average in (None, "weighted", "macro")])
           for measure in (roc_auc_score, average_precision_score)]
json.dump([{"AUC": auc, "AUPRC": auprc} for auc, auprc in zip(*columns, strict=True)], sys.stdout)
