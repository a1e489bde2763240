"""Scales a square grid to 0..255 and enlarges it with Pillow's bilinear filter."""

import json
import math
import sys

import numpy as np
from PIL import Image

question = json.load(sys.stdin)
grid = np.array(question["grid"], np.float32).reshape(math.isqrt(len(question["grid"])), -1)
scaled = Image.fromarray(255 * (grid - grid.min()) / (grid.max() - grid.min()))
json.dump(np.asarray(scaled.resize(question["size"], Image.Resampling.BILINEAR)).tolist(), sys.stdout)
