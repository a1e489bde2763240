"""Gives scikit-image's mean matrix and its features for each image on standard input."""

import base64
import json
import sys

import numpy as np
from skimage.feature import graycomatrix, graycoprops

answers = []
for question in json.load(sys.stdin):
    grey = np.frombuffer(base64.b64decode(question["Pixels"]), np.uint8).reshape(-1, question["Width"])
    levels = (grey.astype(int) * question["Levels"] // 256).astype(np.uint8)
    matrices = graycomatrix(levels, [1], np.arange(4) * np.pi / 4, question["Levels"], symmetric=True, normed=True)
    mean = matrices.mean(3, keepdims=True)
    features = [graycoprops(mean, name).item() for name in ("entropy", "energy", "contrast", "homogeneity")]
    answers.append(mean.flatten().tolist() + features)
json.dump(answers, sys.stdout)
