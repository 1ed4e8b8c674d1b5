# A digit classifier, with dropout and without. The guide is docs/your-own-study.md.

studies:
  digits:
    kind: torch
    seeds: 8
    train:
      module: digits       # digits.py, beside this file
      options: {width: 32, epochs: 40, learning_rate: 0.01}
      conditions: {dropout: [0.0, 0.5]}
    record:
      layers: [hidden]
    measure:
      measures: [imin]
      lesions: []          # or [hidden]

claims:
  contrasts:
    dropout-raises-redundancy:
      says: Dropout raises the redundancy of pairs of hidden units about the digit.
      where: {study: digits, checkpoint: final, source: hidden, quantity: redundancy}
      plus: [{dropout: 0.5}]
      minus: [{dropout: 0.0}]
      expect: above

# `infoatoms sweep` judges the claim at each width, under each binning.
sweep:
  analyses:
    method: [quantile]
    bins: [4, 3, 2]
  groups:
    widths:
      studies: [digits]
      seeds: 8
      architectures: {width: [32, 16]}
