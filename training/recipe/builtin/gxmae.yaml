# GXMAE on chest radiographs, after Web Intelligence, DOI 10.3233/WEB-240279. The paper gives the structure and ViT-B.
# The numbers are ours and untuned, most of them from Xiao et al. 2023.
base: cxr
method: gxmae
needs_unlabeled: false
model: {width: 768, depth: 12, heads: 12, stem: 16}
gxmae:
  masking: 90
  curriculum: true
  curriculum_stages: 4
  curriculum_levels: 32
  texture: true
  texture_weight: 0.1
  texture_levels: 16
pretrain:
  decoder: {width: 512, depth: 8, heads: 16}
  micro_batch: 4
  gpu_micro_batch: 128
  warmup: 0.05 # 40 of the 800 epochs
  betas: [0.9, 0.95]
finetune:
  micro_batch: 4
  gpu_micro_batch: 64
  base_rate: 2.5e-4
  balance_labels: false
accept: # ChestX-ray14 and CheXpert are not limited to children
  age_below: 0
