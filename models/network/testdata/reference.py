"""The networks of networktest and modeltest in PyTorch. Answers the JSON questions on standard input."""

import json
import sys

import timm
import torch
from timm.models.resnet import BasicBlock, ResNet
from timm.models.vision_transformer import VisionTransformer
from torch import nn

torch.set_default_dtype(torch.float64)
torch.set_num_threads(1)
MEAN, STD = torch.tensor([0.3, 0.45, 0.6]).reshape(3, 1, 1), torch.tensor([0.2, 0.25, 0.4]).reshape(3, 1, 1)


class Residual(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.conv1, self.conv2 = (nn.Conv2d(width, width, 3, padding=1, bias=False) for _ in range(2))
        self.bn1, self.bn2 = nn.BatchNorm2d(width), nn.BatchNorm2d(width)

    def forward(self, x):
        return (x + self.bn2(self.conv2(self.bn1(self.conv1(x)).relu()))).relu()


def stage(kind, inputs, outputs, residual=True):
    layers = nn.Sequential()
    layers.conv, layers.bn, layers.relu = kind(inputs, outputs, 4, 2, 1), nn.BatchNorm2d(outputs), nn.ReLU()
    if residual:
        layers.block = Residual(outputs)
    return layers


def hip_encoder():
    model = nn.Sequential()
    model.encoder = nn.Sequential(stage(nn.Conv2d, 1, 3), stage(nn.Conv2d, 3, 5), stage(nn.Conv2d, 5, 8, False))
    return model


def hip(question):
    model, draws = hip_encoder(), torch.tensor(question["draws"] or [[1.0] * 20])
    model.head = nn.ModuleDict({"fc1": nn.Linear(8, 12), "fc2": nn.Linear(12, 3)})

    def forward(images):
        features = model.encoder(2 * images - 1).mean((2, 3))
        return model.head.fc2(model.head.fc1(features * draws[:, :8]).relu() * draws[:, 8:])

    return model, forward, model.encoder


def autoencoder(question):
    model = hip_encoder()
    model.decoder = nn.Sequential(stage(nn.ConvTranspose2d, 8, 5), stage(nn.ConvTranspose2d, 5, 3))
    model.output = nn.ConvTranspose2d(3, 1, 4, 2, 1)
    masked = torch.tensor(question["masked"])
    return model, lambda images: model(2 * masked.reshape(images.shape) - 1).tanh(), None


def resnet(question):
    model = ResNet(BasicBlock, (1, 2, 1, 1), num_classes=3, channels=(64, 128, 256, 512))
    model.layer4, model.fc = nn.Identity(), nn.Linear(256, 3)
    return model, lambda images: model((images - MEAN) / STD), model.layer4


def vit(question):
    model = VisionTransformer(12, 4, 3, 3, "avg" if "fc_norm.bias" in question["weights"] else "token", embed_dim=16, depth=3, num_heads=2)
    return model, lambda images: model((images - MEAN) / STD), model.blocks[-1].norm1


def narrow(model, weights):
    """Gives every tensor the question's value and width. The names must be the model's own."""
    tensors = {name: t for name, t in model.state_dict(keep_vars=True).items() if "num_batches" not in name}
    assert tensors.keys() == weights.keys()
    for name, tensor in tensors.items():
        tensor.data = torch.tensor(weights[name]["Data"], dtype=torch.float64).reshape(weights[name]["Shape"])


def answer(question):
    if question["ask"] == "names":
        state = timm.create_model("resnet34", num_classes=6).state_dict()
        return {name: list(tensor.shape) for name, tensor in state.items() if "num_batches" not in name}
    model, forward, watched = {"hip": hip, "autoencoder": autoencoder, "resnet": resnet, "vit": vit}[question["ask"]](question)
    narrow(model, question["weights"])
    model.train(question["training"])
    images, seen = torch.tensor(question["images"]).reshape(-1, 1, question["size"], question["size"]), []
    if watched is not None:
        watched.register_forward_hook(lambda module, inputs, output: seen.append(output))
    output = forward(images)
    results = {"output": output if seen else (output + 1) / 2}
    if question["training"]:
        loss = output.sigmoid().square().mean() if seen else nn.functional.l1_loss(output, 2 * images - 1)
        loss.backward()
        results |= {"loss": loss} | {name: p.grad for name, p in model.named_parameters()}
        results |= {name: buffer for name, buffer in model.named_buffers() if "running" in name}
    elif seen:
        both = (seen[0], torch.autograd.grad(output[:, 1].sum(), seen[0])[0])
        activation, slope = (t[:, 1:] if t.dim() == 3 else t.flatten(2).mT for t in both)
        results["gradcam"] = (activation * slope.mean(1, keepdim=True)).sum(2).relu()
    return {name: tensor.flatten().tolist() for name, tensor in results.items()}


json.dump([answer(question) for question in json.load(sys.stdin)], sys.stdout)
