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

  word-repetition:
    kind: word-repetition
    seeds: 50            # subjects. These settings give Table 1; docs/active-inference.md has the other readings
    first_seed: 1
    train:
      trials: 500
      likelihood_counts: {plausible: 1.03125, implausible: 0.03125}
      transition_counts: {plausible: 10, implausible: 0}
      learn_initial_states: false
      preference_for_right: 0.5
      preference_for_wrong: -0.5
      action_precision: 16
    record:
      trials: 10
      learn_after_disconnection: true
      lesioned_model: idealised   # or learned
      extrinsic_lesion: {precision: 0.4, offset: 0.5}
      intrinsic_lesion: {precision: 0.5, offset: 0.1}
      dose_response:     # the precisions to cross; two empty lists skip the sweep
        extrinsic: [4, 2, 1, 0.4, 0.2]
        intrinsic: [2, 1, 0.5, 0.25, 0.1]
    measure:
      over_factors_and_epochs: sum   # or mean

# Run only when named.
extra_studies:
  # Beyond the papers; docs/beyond-the-papers.md gives each design.
  recurrent:
    kind: recurrent
    seeds: 5
    train:
      gates:             # the bits are shown in turn; unq asks for the first
        xor: [0, 1, 1, 0]
        unq: [0, 0, 1, 1]
      delay: 1           # blank steps after each cue
      noise: 0.25
      width: 16
      max_steps: 200000
      stop_accuracy: 0.99

# The studies of `infoatoms run --quick`, and what it changes in each.
quick:
  logic-gates: {seeds: 3}
  word-repetition: {seeds: 5}
