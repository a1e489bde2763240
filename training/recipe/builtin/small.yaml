# The whole method in minutes on two cores, for sets of some hundreds to some thousands of images.
method: currimae
needs_unlabeled: false
validation: 0.2
model: {kind: vit, patch: 8, width: 128, depth: 4, heads: 4, resnet: {width: 16, depths: [1, 1, 1, 1]}}
preprocess:
  size: 64
  resize: 0
  mean: [0.449]
  std: [0.226]
currimae: {masking: [60, 70, 80, 90], schedule: fixed}
mae: {masking: 75, warmup: 0.05}
supervised: {epochs: 100, base_rate: 2.0e-3, warmup: 0.06}
pretrain:
  decoder: {width: 64, depth: 1, heads: 2}
  epochs: 400
  max_images: 100000
  batch: 64
  micro_batch: 16
  base_rate: 6.0e-3
  min_rate: 0
  warmup: 0.08
  betas: [0.9, 0.99]
  weight_decay: 0.05
  augment: {min_area: 0.8, flip: false, operations: 0, magnitude: 0}
finetune:
  pooling: token
  epochs: 100
  max_images: 45000
  batch: 32
  micro_batch: 16
  base_rate: 4.0e-3
  min_rate: 0
  warmup: 0.06
  betas: [0.9, 0.99]
  weight_decay: 0.05
  layer_decay: 1
  drop_path: 0.1
  share: 1
  balance_labels: false
  keep: last
  augment: {min_area: 0.8, flip: false, operations: 0, magnitude: 0}
student: {enabled: true, start: best, length: 1, rate: 1, unlabeled: 0.5, mixup: 0.5, labels: 0, temperature: 1}
