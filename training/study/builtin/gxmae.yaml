# What each idea of GXMAE adds to the plain masked autoencoder. It is for the recipe gxmae or gxmae-small.
variants:
  - {name: gxmae}
  - {name: scratch, set: [method=scratch, model.stem=0]}
  - {name: mae, set: [gxmae.curriculum=false, model.stem=0, gxmae.texture=false]}
  - {name: mae-curriculum, set: [model.stem=0, gxmae.texture=false]}
  - {name: mae-stem, set: [gxmae.curriculum=false, gxmae.texture=false]}
  - {name: mae-texture, set: [gxmae.curriculum=false, model.stem=0]}
