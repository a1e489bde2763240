"""The network of modeltest.Encoder in PyTorch and timm. Answers one JSON question from standard input."""

import json
import sys

import torch
import torch.nn.functional as F
from timm.models.vision_transformer import Block, VisionTransformer
from timm.optim import param_groups_layer_decay

question = json.load(sys.stdin)
weights = {name: torch.tensor(t["Data"]).float().reshape(t["Shape"]) for name, t in question["weights"].items()}
mean, std = torch.tensor([0.3, 0.45, 0.6]).reshape(3, 1, 1), torch.tensor([0.2, 0.25, 0.4]).reshape(3, 1, 1)
images = (torch.tensor(question["images"]).reshape(-1, 1, 12, 12) - mean) / std


def vit(classes, pool="token"):
    return VisionTransformer(12, 4, 3, classes, pool, embed_dim=16, depth=3, num_heads=2)


def classifier():
    model = vit(len(weights["head.bias"]), "avg" if "fc_norm.bias" in weights else "token")
    model.load_state_dict(weights)
    return model


def flat(tensors):
    return {name: tensor.flatten().tolist() for name, tensor in tensors}


def classify():
    model, seen = classifier().eval(), []
    last = model.blocks[-1].attn
    last.fused_attn = False
    last.attn_drop.register_forward_hook(lambda module, inputs, output: seen.append(output.mean(1)))
    features = model.forward_head(model.forward_features(images), pre_logits=True)
    rows = seen[0][:, 1:].mean(1) if model.global_pool == "avg" else seen[0][:, 0]
    logits = model.head(features)
    return flat({"sigmoid": logits.sigmoid(), "softmax": logits.softmax(1), "features": features, "attention": rows[:, 1:]}.items())


def positions(width):
    omega = 1 / 10000 ** (torch.arange(width // 4) * 4 / width)
    rows = [torch.cat([f(place * omega) for place in (c, r) for f in (torch.sin, torch.cos)]) for r in range(3) for c in range(3)]
    return torch.stack([torch.zeros(width), *rows])


def autoencode():
    return {"fp32": gradients(False), "bf16": gradients(True)}


def gradients(bf16):
    model = vit(0)
    del model.pos_embed
    model.mask_token = torch.nn.Parameter(torch.zeros(1, 1, 8))
    model.decoder_embed, model.decoder_pred = torch.nn.Linear(16, 8), torch.nn.Linear(8, 48)
    model.decoder_norm = torch.nn.LayerNorm(8, 1e-6)
    model.decoder_blocks = torch.nn.Sequential(
        *(Block(8, 2, qkv_bias=True, norm_layer=lambda n, **_: torch.nn.LayerNorm(n, 1e-6)) for _ in range(2)))
    model.load_state_dict(weights)
    losses = []
    for image, order in zip(images, question["orders"], strict=True):
        visible, hidden = order[: question["visible"]], order[question["visible"] :]
        with torch.autocast("cpu", torch.bfloat16, enabled=bf16):
            tokens = (model.patch_embed(image[None])[0] + positions(16)[1:])[visible]
            latent = model.decoder_embed(model.norm(model.blocks(torch.cat([model.cls_token[0], tokens])[None])))[0].float()
            restored = [latent[1 + visible.index(p)] if p in visible else model.mask_token[0, 0] for p in range(9)]
            decoded = model.decoder_blocks((torch.stack([latent[0], *restored]) + positions(8))[None])
            predicted = model.decoder_pred(model.decoder_norm(decoded))[0, 1:].float()
        target = image.reshape(3, 3, 4, 3, 4).permute(1, 3, 2, 4, 0).reshape(9, 48)
        losses.append(F.mse_loss(predicted[hidden], target[hidden]))
    loss = torch.stack(losses).mean()
    loss.backward()
    return flat([("loss", loss), *((name, p.grad) for name, p in model.named_parameters())])


def finetune():
    model, labels = classifier(), torch.tensor(question["labels"]).float()
    groups = param_groups_layer_decay(model, 0.05, model.no_weight_decay(), layer_decay=0.55)
    # timm counts the final norm with the last block, and the papers' code with the head.
    final = list(model.norm.parameters())
    groups = [g | {"params": [p for p in g["params"] if all(p is not f for f in final)]} for g in groups]
    optimizer = torch.optim.AdamW([*groups, {"params": final, "lr_scale": 1, "weight_decay": 0}], betas=(0.9, 0.99))
    for rate in question["rates"]:
        for group in optimizer.param_groups:
            group["lr"] = rate * group["lr_scale"]
        optimizer.zero_grad()
        if question["task"] == "multiclass":
            F.cross_entropy(model(images), labels).backward()
        else:
            F.binary_cross_entropy_with_logits(model(images), labels, pos_weight=(1 - labels).sum(0) / labels.sum(0)).backward()
        optimizer.step()
    return flat(model.named_parameters())


json.dump({"classify": classify, "autoencode": autoencode, "finetune": finetune}[question["ask"]](), sys.stdout)
