"""Scores images with each ONNX file of a bundle on its own, prepared by Pillow as the manifest says."""

import json
import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from PIL import Image

question = json.load(sys.stdin)
bundle = Path(question["bundle"])
manifest = json.loads((bundle / "manifest.json").read_text())
size, resize = manifest["preprocess"]["size"], manifest["preprocess"]["resize"]


def prepared(path):
    image = Image.open(path).convert("L")
    width, height = (resize * side // min(image.size) if resize else size for side in image.size)
    left, top = round((width - size) / 2), round((height - size) / 2)
    return np.asarray(image.resize((width, height), Image.BICUBIC).crop((left, top, left + size, top + size)), "f")[None] / 255


images, scores = np.stack([prepared(path) for path in question["images"]]), {}
for model in manifest["models"]:
    file = bundle / f"{model['name']}.onnx"
    onnx.checker.check_model(file)
    scores[model["name"]] = onnxruntime.InferenceSession(file).run(["scores"], {"image": images})[0].tolist()
json.dump(scores, sys.stdout)
