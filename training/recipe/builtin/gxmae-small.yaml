# GXMAE in minutes on two cores: the network of the small recipe, with a stem of half the width.
base: small
method: gxmae
model: {stem: 8}
gxmae:
  masking: 75
  curriculum: true
  curriculum_stages: 4
  curriculum_levels: 32
  texture: true
  texture_weight: 0.1
  texture_levels: 16
pretrain: {max_images: 64000, batch: 32, base_rate: 1.0e-2}
finetune: {max_images: 30000}
