"""scikit-learn's figures for each case. Tables list the classes, then the weighted and the macro mean."""

import json
import sys

import numpy as np
from sklearn import metrics
from sklearn.calibration import calibration_curve


def table(labels, scores, called, weights):
    kept = weights > 0
    labels, scores, called, weights = labels[kept], scores[kept], called[kept], weights[kept]
    positives = weights @ labels
    defined = (positives > 0) & (positives < weights.sum())
    columns = []
    for measure in metrics.roc_auc_score, metrics.average_precision_score:
        column = np.full(len(defined), np.nan)
        column[defined] = measure(labels[:, defined], scores[:, defined], average=None, sample_weight=weights)
        means = [measure(labels[:, defined], scores[:, defined], average=average, sample_weight=weights)
                 for average in ("weighted", "macro")]
        columns.append([*column, *means])
    precision, recall, f1 = (np.hstack(parts) for parts in zip(*(
        metrics.precision_recall_fscore_support(labels, called, average=average, sample_weight=weights, zero_division=0)[:3]
        for average in (None, "weighted", "macro")), strict=True))
    specificity = metrics.recall_score(~labels, ~called, average=None, sample_weight=weights, zero_division=0)
    accuracy = [metrics.accuracy_score(y, c, sample_weight=weights) for y, c in zip(labels.T, called.T, strict=True)]
    specificity, accuracy = ([*c, np.average(c, weights=positives), np.mean(c)] for c in (specificity, accuracy))
    return np.array([*columns, recall, specificity, precision, f1, accuracy]).T


def one_class(labels, scores, called):
    share, score = calibration_curve(labels, scores, n_bins=10, pos_label=True)
    sizes = np.bincount(np.searchsorted(np.linspace(0, 1, 11)[1:-1], scores))
    tn, fp, fn, tp = metrics.confusion_matrix(labels, called, labels=[False, True]).ravel().tolist()
    answer = {"Counts": {"tp": tp, "fn": fn, "fp": fp, "tn": tn}, "Shares": share.tolist(), "Scores": score.tolist(),
              "Brier": metrics.mean_squared_error(labels, scores), "ECE": np.average(abs(share - score), weights=sizes[sizes > 0])}
    if tp + fn and fp + tn:
        fpr, tpr, thresholds = metrics.roc_curve(labels, scores, drop_intermediate=False)
        youden = thresholds[np.argmax(np.round(tpr - fpr, 12))]
        answer |= {"Youden": youden if np.isfinite(youden) else None, "Reaching": thresholds[np.argmax(tpr >= 0.9)]}
    return answer


def interval(tables):
    return np.nanpercentile(tables, [2.5, 97.5], axis=0)


def listed(array):
    return np.where(np.isnan(array), -9, array).tolist()


def solve(case):
    labels = np.array(case["Labels"])
    models = [(np.array(p["Scores"], "f").astype("d").reshape(labels.shape), np.array(p["Called"])) for p in case["Predictions"]]
    first, second = (np.array([table(labels, *model, np.array(w)) for w in case["Weights"]]) for model in models)
    scores, called = models[0]
    return {"Table": listed(table(labels, scores, called, np.ones(len(labels)))),
            "Interval": listed(interval(first)), "Difference": listed(interval(first - second)),
            "Classes": [one_class(*columns) for columns in zip(labels.T, scores.T, called.T, strict=True)],
            "Confusion": metrics.confusion_matrix(labels.argmax(1), called.argmax(1), labels=range(labels.shape[1])).tolist(),
            "Accuracy": metrics.accuracy_score(labels.argmax(1), called.argmax(1))}


json.dump([solve(case) for case in json.load(sys.stdin)], sys.stdout)
