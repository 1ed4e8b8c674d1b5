# What `infoatoms run` and `dvc repro` do. docs/studies.md explains every key.

execution:
  workers: null          # processes on this machine; null uses every core
  dask_scheduler: null   # such as tcp://127.0.0.1:8786, to send the work to a cluster

# Settings shared by the studies of a kind. A study's own entry overrides them key by key.
defaults: {}

studies:
  logic-gates:
    kind: gates
    seeds: 10
    train:
      gates:             # truth tables: the output for 00, 01, 10, 11 (or 000, 001... for more bits)
        unq: [0, 0, 1, 1]
        xor: [0, 1, 1, 0]
      dropouts: [0.0, 0.1, 0.3, 0.5]
      widths: [10, 10]   # one per hidden layer
      activation: relu
      optimiser: adam
      learning_rate: 0.0003
      epochs: 15000
      checkpoints: 9
    measure:
      binning:           # the thesis's "3 bins": x <= 0, (0, 2.5], (2.5, 5], x > 5
        method: edges
        edges: [0, 2.5, 5]
      control_binnings:
        uniform: {method: uniform, bins: 4, per: layer}
        quantile: {method: quantile, bins: 3, per: layer}
        unbinned: {method: distinct}
      measures: [imin, mmi]
      orders: [2, full]

# Run only when named.
extra_studies: {}

# The studies of `infoatoms run --quick`, and what it changes in each.
quick:
  logic-gates: {seeds: 3}
