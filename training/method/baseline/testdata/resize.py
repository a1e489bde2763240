"""Resize a position table's grid with PyTorch's bicubic interpolation."""

import json
import sys

import torch

question = json.load(sys.stdin)
table = torch.tensor(question["table"]["Data"]).reshape(question["table"]["Shape"])
side = int((table.shape[1] - 1) ** 0.5)
grid = table[0, 1:].T.reshape(1, -1, side, side)
answers = []
for size in question["grids"]:
    resized = torch.nn.functional.interpolate(grid, size=(size, size), mode="bicubic", align_corners=False)
    answers.append(torch.cat([table[0, :1], resized.flatten(2)[0].T]).flatten().tolist())
json.dump(answers, sys.stdout)
