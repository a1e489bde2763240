# The hip method, as in van Beusekom 2025 (TU Delft), on data in the CHECK layout.
base: small
method: hip
task: multilabel
preprocess:
  size: 256
  landmarks: {spacing: 0.1, crop: 1024}
  mean: [0.5]
  std: [0.5]
hip:
  strategy: full # the thesis found that masks guided by anatomy did no better
  patch: 16
  ratio: 0.5
  model: {widths: [32, 64, 128, 256, 512], hidden: 128, dropout: 0.7}
pretrain:
  epochs: 80
  max_images: 0
  batch: 16
  micro_batch: 16 # BatchNorm takes its statistics over this many
  base_rate: 2.5e-4
  constant_rate: true
  betas: [0.9, 0.999]
  weight_decay: 0
finetune:
  share: 0.2
  epochs: 80
  max_images: 0
  batch: 16
  micro_batch: 16
  base_rate: 5.0e-4
  constant_rate: true
  layer_decay: 0.2 # 1e-4 for the encoder
  betas: [0.9, 0.999]
  weight_decay: 0
  keep: best
accept:
  modalities: [CR, DX, RG]
