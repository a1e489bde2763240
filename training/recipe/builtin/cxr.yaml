# CurriMAE on chest radiographs, as in Yoon and Kang 2025, PeerJ Computer Science 11:e3019.
# The paper pretrains on CheXpert and ChestX-ray14, and fine-tunes on PediCXR.
method: currimae
needs_unlabeled: true
validation: 0.2
model: {kind: vit, patch: 16, width: 384, depth: 12, heads: 6, resnet: {width: 64, depths: [3, 4, 6, 3]}}
preprocess:
  size: 224
  resize: 256
  mean: [0.485, 0.456, 0.406]
  std: [0.229, 0.224, 0.225]
currimae: {masking: [60, 70, 80, 90], schedule: fixed}
mae: {masking: 75, warmup: 0.05} # 40 of the 800 epochs
supervised: {epochs: 75, base_rate: 5.0e-4, warmup: 0.06666666666666667} # not from the papers
pretrain:
  decoder: {width: 128, depth: 2, heads: 16}
  epochs: 800
  max_images: 0
  batch: 256
  micro_batch: 8
  base_rate: 1.5e-4
  min_rate: 0
  warmup: 0
  betas: [0.9, 0.99]
  weight_decay: 0.05
  augment: {min_area: 0.5, flip: true, operations: 0, magnitude: 0}
finetune:
  pooling: token
  epochs: 75
  max_images: 0
  batch: 128
  micro_batch: 8
  base_rate: 2.5e-3
  min_rate: 1.0e-5
  warmup: 0.06666666666666667 # 5 of the 75 epochs
  betas: [0.9, 0.99]
  weight_decay: 0.05
  layer_decay: 0.55
  drop_path: 0.2
  share: 1
  balance_labels: true
  keep: best
  augment: {min_area: 0.08, flip: true, operations: 2, magnitude: 6}
student: {enabled: true, start: best, length: 1, rate: 1, unlabeled: 0.5, mixup: 0.5, labels: 0, temperature: 1}
accept: # PediCXR holds frontal views of children under ten
  modalities: [CR, DX, RG]
  body_parts: [CHEST]
  views: [AP, PA]
  age_below: 10
