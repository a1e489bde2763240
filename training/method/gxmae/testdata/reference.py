"""GXMAE's three losses and their gradients in PyTorch, written the long way round, for modeltest.Encoder with a stem."""

import json
import sys

import torch
import torch.nn.functional as F
from timm.models.vision_transformer import Block

torch.set_default_dtype(torch.float64)
torch.set_num_threads(1)
question = json.load(sys.stdin)
weights = {name: torch.tensor(t["Data"]).double().reshape(t["Shape"]).requires_grad_() for name, t in question["weights"].items()}
MEAN, STD = torch.tensor([0.3, 0.45, 0.6]).reshape(3, 1, 1), torch.tensor([0.2, 0.25, 0.4]).reshape(3, 1, 1)
LEVELS = 16


def layer(name):
    return weights[name + ".weight"], weights[name + ".bias"]


def blocks(x, prefix, depth):
    block = Block(x.shape[1], 2, qkv_bias=True, norm_layer=lambda n, **_: torch.nn.LayerNorm(n, 1e-6))
    for b in range(depth):
        x = torch.func.functional_call(block, {name: weights[f"{prefix}.{b}.{name}"] for name in block.state_dict()}, x[None])[0]
    return x


def positions(width):
    omega = 1 / 10000 ** (torch.arange(width // 4) * 4 / width)
    places = [(c, r) for r in range(3) for c in range(3)]
    return torch.stack([torch.cat([f(at * omega) for at in place for f in (torch.sin, torch.cos)]) for place in places])


def embed(patches):
    x = F.gelu(F.conv2d(patches, *layer("patch_embed.stem.0"), padding=1))
    x = F.gelu(F.conv2d(x, *layer("patch_embed.stem.1"), padding=1))
    return F.conv2d(patches + F.conv2d(x, *layer("patch_embed.stem.2"), padding=1), *layer("patch_embed.proj")).flatten(1)


def predict(patches, visible):
    x = blocks(torch.cat([weights["cls_token"][0], (embed(patches) + positions(16))[visible]]), "blocks", 3)
    x = F.linear(F.layer_norm(x, [16], *layer("norm"), 1e-6), *layer("decoder_embed"))
    restored = torch.stack([x[1 + visible.index(p)] if p in visible else weights["mask_token"][0, 0] for p in range(9)])
    x = blocks(torch.cat([x[:1], restored + positions(8)]), "decoder_blocks", 1)
    return F.linear(F.layer_norm(x, [8], *layer("decoder_norm"), 1e-6), *layer("decoder_pred"))[1:].reshape(9, 4, 4, 3).permute(0, 3, 1, 2)


def matrix(standardised):
    u = (standardised * STD + MEAN).mean(0).clamp(0, 1) * (LEVELS - 1)
    w, side, matrices = (1 - (u[..., None] - torch.arange(LEVELS)).abs()).relu(), len(u), []
    for down, across in (0, 1), (1, 1), (1, 0), (1, -1):
        pairs = [(r, c) for r in range(side - down) for c in range(side) if 0 <= c + across < side]
        counts = torch.stack([w[r, c] for r, c in pairs]).T @ torch.stack([w[r + down, c + across] for r, c in pairs])
        matrices.append((counts + counts.T) / (counts + counts.T).sum())
    return torch.stack(matrices).mean(0)


def distance(redrawn, original):
    return (matrix(redrawn) - matrix(original)).square().sum()


def terms(grey, order):
    image, visible, hidden = (grey - MEAN) / STD, order[:3], order[3:]
    patches = image.reshape(3, 3, 4, 3, 4).permute(1, 3, 0, 2, 4).reshape(9, 3, 4, 4)
    predicted = predict(patches, visible)
    composite = torch.cat([torch.cat([(predicted if p in hidden else patches)[p] for p in range(r, r + 3)], 2) for r in (0, 3, 6)], 1)
    local = torch.stack([distance(predicted[p], patches[p]) for p in hidden]).mean()
    return torch.stack([F.mse_loss(predicted[hidden], patches[hidden]), distance(composite, image), local])


images = torch.tensor(question["images"]).reshape(-1, 1, 12, 12)
means = torch.stack([terms(*pair) for pair in zip(images, question["orders"], strict=True)]).mean(0)
loss = means[0] + question["weight"] * (means[1] + means[2])
loss.backward()
gradients = {name: w.grad.flatten().tolist() for name, w in weights.items()}
json.dump({"Terms": means.tolist(), "Gradients": gradients | {"loss": [loss.item()]}}, sys.stdout)
