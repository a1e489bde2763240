"""Crops hips the long way: resamples each whole image with SciPy, as scikit-image's rescale does."""

import base64
import json
import sys

import numpy as np
from scipy import ndimage


def rescale(image, scale):
    factors = np.array(image.shape) / np.round(scale * np.array(image.shape))
    blurred = ndimage.gaussian_filter(image, np.maximum(0, (factors - 1) / 2), mode="mirror")
    return ndimage.zoom(blurred, 1 / factors, order=1, mode="mirror", grid_mode=True)


def hips(case):
    display = np.frombuffer(base64.b64decode(case["Pixels"]), np.uint8).reshape(-1, case["Width"])
    image = rescale(display.astype(float), case["Spacing"] / 0.1)
    for side, points in enumerate(case["Pelvis"]):
        points = np.array([[p["X"], p["Y"]] for p in points]) / 0.1
        x, y = np.clip(points[18:28].mean(0) - 512, 0, np.array(image.shape[::-1]) - 1024).astype(int)
        crop, points = rescale(image[y : y + 1024, x : x + 1024], case["Size"] / 1024), (points - [x, y]) * case["Size"] / 1024
        if side == 1:
            crop, points[:, 0] = crop[:, ::-1], case["Size"] - 1 - points[:, 0]
        yield {"Levels": (255 * (crop - crop.min()) / np.ptp(crop)).ravel().tolist(), "Points": points.tolist()}


json.dump([list(hips(case)) for case in json.load(sys.stdin)], sys.stdout)
