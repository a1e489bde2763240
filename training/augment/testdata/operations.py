"""Applies timm's RandAugment operations, which call Pillow, to one grey image at magnitude 6.3."""

import base64
import json
import sys

from PIL import Image
from timm.data import auto_augment

question = json.load(sys.stdin)
image = Image.frombytes("L", (40, 40), base64.b64decode(question["pixels"]))
auto_augment._randomly_negate = lambda value: question["sign"] * value
results = []
for name in question["names"]:
    to_arguments = auto_augment.LEVEL_TO_ARG[name]
    arguments = to_arguments(6.3, {}) if to_arguments else ()
    result = auto_augment.NAME_TO_OP[name](image, *arguments, resample=Image.BICUBIC, fillcolor=114)
    results.append(list(result.tobytes()))
json.dump(results, sys.stdout)
