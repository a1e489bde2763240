"""Judges a layout of vectors, and scikit-learn's own, by scikit-learn's measures."""

import json
import sys

import numpy as np
from scipy.spatial.distance import pdist, squareform
from sklearn.manifold import TSNE, trustworthiness
from sklearn.manifold._t_sne import _joint_probabilities, _kl_divergence
from threadpoolctl import threadpool_limits

threadpool_limits(1)
question = json.load(sys.stdin)
vectors, ours = np.array(question["vectors"]), np.array(question["points"])
affinities = _joint_probabilities(squareform(pdist(vectors, "sqeuclidean")), 30, 0)


def quality(points):
    divergence, _ = _kl_divergence(points.flatten(), affinities, 1, len(points), 2)
    return {"Divergence": float(divergence), "Trust": trustworthiness(vectors, points)}


json.dump({
    "Affinities": squareform(affinities).tolist(),
    "Gradient": _kl_divergence(ours.flatten(), 12 * affinities, 1, len(ours), 2)[1].tolist(),
    "Ours": quality(ours),
    "Theirs": quality(TSNE(method="exact", random_state=0).fit_transform(vectors)),
}, sys.stdout)
