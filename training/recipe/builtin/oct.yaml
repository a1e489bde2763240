# CurriMAE on retinal OCT, as in Yoon and Kang 2026, Diagnostics 16(2):179.
# The paper pretrains on Kermany's scans, and fine-tunes on OCTDL with the settings of the chest study.
base: cxr
task: multiclass
accept:
  modalities: [OPT, OCT] # retinal scans are OPT, but some devices write OCT
  body_parts: [EYE]
  views: []
  age_below: 0
