# CurriMAE, with its soup, ensembles and student, against no pretraining and plain MAE.
variants:
  - {name: currimae}
  - {name: vit-scratch, set: [method=scratch]}
  - {name: mae-60, set: [method=mae, mae.masking=60]}
