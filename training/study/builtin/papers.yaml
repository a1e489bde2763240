# The comparisons of Yoon and Kang, but for those that need weights from elsewhere.
base: core
variants:
  - {name: currimae-adaptive, set: [currimae.schedule=adaptive]}
  - {name: currimae-mean, set: [finetune.pooling=mean]}
  - {name: mae-70, set: [method=mae, mae.masking=70]}
  - {name: mae-80, set: [method=mae, mae.masking=80]}
  - {name: mae-90, set: [method=mae, mae.masking=90]}
  - {name: vit-supervised, set: [method=supervised]}
  - {name: resnet-scratch, set: [method=scratch, model.kind=resnet]}
  - {name: resnet-supervised, set: [method=supervised, model.kind=resnet]}
