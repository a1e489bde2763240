# The hip method in a minute or two, for some hundreds of pelvises. Every number here is ours.
base: hip
preprocess: {size: 64}
hip:
  patch: 4 # the 6.4 mm of the thesis's 16 pixels
  model: {widths: [16, 32, 64, 128], hidden: 64, dropout: 0.2}
pretrain: {max_images: 6000, base_rate: 2.0e-3}
finetune: {share: 1, max_images: 12000, base_rate: 2.0e-3}
