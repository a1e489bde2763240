"""Answers with the region of each polygon, from SciPy, and each augmentation of a picture, from torchvision."""

import json
import sys

import numpy as np
import torch
from scipy import ndimage
from torchvision.transforms import functional as F


def region(polygon, size):
    """A pixel is inside if the polygon winds around it an odd number of times."""
    corners = np.array([p["X"] + 1j * p["Y"] for p in polygon])
    y, x = np.mgrid[:size, :size]
    towards = corners[:, None, None] - (x + 1j * y)
    turns = np.rint(np.angle(np.roll(towards, -1, 0) / towards).sum(0) / (2 * np.pi))
    return (255 * ndimage.binary_dilation(turns % 2 == 1, iterations=2)).ravel().tolist()


def augmented(levels, a):
    x = F.rotate(levels, a["Rotation"])
    x = F.affine(x, 0.0, [a["Shift"]["X"], a["Shift"]["Y"]], a["Scale"], [a["Shear"], 0.0])
    if a["Sharpen"]:
        x = F.adjust_sharpness(x, 2)
    if a["Autocontrast"]:
        x = F.autocontrast(x)
    if a["Blur"]:
        x = F.gaussian_blur(x, [3, 3], [a["Blur"]] * 2)
    if a["ContrastFirst"]:
        x = F.adjust_brightness(F.adjust_contrast(x, a["Contrast"]), a["Brightness"])
    else:
        x = F.adjust_contrast(F.adjust_brightness(x, a["Brightness"]), a["Contrast"])
    low, high = a["Erased"]["Min"], a["Erased"]["Max"]
    x = F.erase(x, low["Y"], low["X"], high["Y"] - low["Y"], high["X"] - low["X"], torch.zeros(1))
    return x.ravel().tolist()


question = json.load(sys.stdin)
picture = torch.tensor(question["Picture"], dtype=torch.float64)[None] / 255
json.dump(
    {
        "Regions": [region(polygon, 256) for polygon in question["Polygons"]],
        "Augmented": [augmented(picture, a) for a in question["Augmentations"]],
    },
    sys.stdout,
)
