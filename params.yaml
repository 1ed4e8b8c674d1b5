# What `infoatoms run` and `dvc repro` do. docs/reference/settings.md explains every key.

execution:
  workers: null          # processes on this machine; null uses every core
  dask_scheduler: null   # such as tcp://127.0.0.1:8786, to send the work to a cluster

# Settings shared by the studies of a kind. A study's own entry overrides them key by key.
defaults:
  agents:                # docs/reference/settings.md explains these
    seeds: 30
    train:
      # One per hidden layer, as the author's code ran them. The thesis describes only the first two.
      widths: [10, 10, 9]
      critic_widths: [10, 10, 1]   # null: as the actor's
      activation: relu
      observation_scaling: none   # or unit, or a factor for each column
      ppo:
        learning_rate: 0.0003
        n_steps: 2048
        batch_size: 64
        n_epochs: 10
        gamma: 0.99
        gae_lambda: 0.95
        clip_range: 0.2
        ent_coef: 0.0
        vf_coef: 0.5
        max_grad_norm: 0.5
      evaluate_every: 5  # rollouts: the thesis's "10,000 steps"
      trainer: auto      # fused on the simulator, stock elsewhere
      backend: simulator # or unity, with `player: PATH`
    record:
      episodes: 40       # per arena, in the balanced sample
      rows_per_episode: 8
    measure:
      layers: 2          # the hidden layers to decompose, as in the thesis's figures; or all
      binning: {method: edges, edges: [0, 2.5, 5]}
      distance_binning: {method: edges, edges: [0, 0.5, 1]}
      position_binning: {method: edges, edges: [0, 10, 20, 30, 40]}
      measures: [imin, mmi]
      orders: [2]
      surrogates: 99

studies:
  logic-gates:
    kind: gates
    seeds: 30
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

  unq2:
    kind: agents
    train:
      stages: [{task: unq2, stop_at: solved}]
      max_steps: 1000000
    record:
      test_sets: {gates: [unq2, xor2]}

  xor2:
    kind: agents
    train:
      stages: [{task: xor2, stop_at: solved}]
      max_steps: 1000000
    record:
      test_sets: {gates: [unq2, xor2], bits: [xor2, xor3], lengths: [xor2, xor2-d10]}

  xor3:
    kind: agents
    train:
      stages: [{task: xor3, stop_at: solved}]
      max_steps: 6000000
    record:
      test_sets: {bits: [xor2, xor3]}

  xor2-d10:
    kind: agents
    train:
      stages: [{task: xor2-d10, stop_at: solved}]
      max_steps: 6000000
    record:
      test_sets: {lengths: [xor2, xor2-d10]}

  xor2-to-xor3:
    kind: agents
    train:
      stages:            # a number is the mean reward of greedy play that ends the stage
        - {task: xor2, stop_at: 3.96}
        - {task: xor3, stop_at: cap}
      max_steps: 2000000 # in each stage
    record:
      test_sets: {bits: [xor2, xor3]}

  xor2-to-d10:
    kind: agents
    train:
      stages:
        - {task: xor2, stop_at: 3.96}
        - {task: xor2-d10, stop_at: 3.93}
      max_steps: 2000000
    record:
      test_sets: {lengths: [xor2, xor2-d10]}

  xor2-increasing-distance:
    kind: agents
    train:
      stages:
        - {task: xor2, stop_at: 3.96}
        - {task: xor2-d10, stop_at: 3.93}
        - {task: xor2-d20, stop_at: 3.90}
        - {task: xor2-d30, stop_at: 3.88}
      max_steps: 2000000

  word-repetition:
    kind: word-repetition
    seeds: 50            # subjects. These settings give Table 1; docs/validation/active-inference.md has the other readings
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
  transfer:
    kind: transfer       # an agent study, run as listed and in reverse
    seeds: 20
    train:
      stages: [{task: xor2, stop_at: solved}, {task: xor3, stop_at: solved}]
      max_steps: 2000000 # in each stage
    record:
      checkpoints: [threshold, end]

  initial-synergy:
    kind: initial-synergy   # an agent study, with a figure of its own
    seeds: 100
    train:
      stages: [{task: xor2, stop_at: solved}]
      max_steps: 1000000
    record:
      checkpoints: [initial]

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

  orders:
    kind: orders
    seeds: 24
    train:
      gates:             # of six bits: an odd number of ones, and more than three
        parity:
          [0, 1, 1, 0, 1, 0, 0, 1, 1, 0, 0, 1, 0, 1, 1, 0, 1, 0, 0, 1, 0, 1, 1, 0, 0, 1, 1, 0, 1, 0, 0, 1,
           1, 0, 0, 1, 0, 1, 1, 0, 0, 1, 1, 0, 1, 0, 0, 1, 0, 1, 1, 0, 1, 0, 0, 1, 1, 0, 0, 1, 0, 1, 1, 0]
        majority:
          [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 1, 0, 1, 1, 1,
           0, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 1, 0, 1, 1, 1, 0, 0, 0, 1, 0, 1, 1, 1, 0, 1, 1, 1, 1, 1, 1, 1]
      dropouts: [0.0]
      widths: [10, 10]
      scales: [1, 2, 4, 8]   # each multiplies the widths
      learning_rate: 0.003
      epochs: 3000
      checkpoints: 2
    measure:
      binning: {method: edges, edges: [0, 2.5, 5]}
      control_binnings:  # wide layers have small activations, which fixed edges do not tell apart
        quantile: {method: quantile, bins: 4, per: unit}
      measures: [imin]
      orders: [2, 3, 4, 5, 6, 7, 8]
      max_subsets: 250

  two-papers:
    kind: two-papers
    seeds: 50
    train:
      networks: {gates: {xor: [0, 1, 1, 0]}, dropouts: [0.0, 0.1, 0.3, 0.5], checkpoints: 2}   # as logic-gates
      subjects: {trials: 500}   # as word-repetition
    record:
      subjects: {trials: 200, dose_response: {extrinsic: [], intrinsic: []}}
    measure:
      networks:
        binning: {method: edges, edges: [0, 2.5, 5]}
        control_binnings:
          unbinned: {method: distinct}
        orders: [2]
      beliefs:
        binning: {method: edges, edges: [0.3, 0.6, 0.9]}

# Every full run judges the papers' claims, and any of your own. docs/reference/settings.md explains the keys.
claims:
  level: 0.05
  contrasts: {}
  #  training-raises-redundancy:
  #    where: {study: logic-gates, quantity: redundancy, source: layer2, target: output}
  #    plus: [{checkpoint: final}]
  #    minus: [{checkpoint: initial}]
  #    expect: above

# `infoatoms sweep` crosses each group's architectures with the analyses. The first choice in each list is
# the thesis's. `sample` combinations are tried, spread evenly; null tries them all.
sweep:
  analyses:
    sample: 24           # of 48
    method: [edges, uniform, quantile]
    bins: [4, 3, 8]      # symbols per unit
    range: [[0, 5], [0, 1]]   # of the edges; the other methods fit theirs to the layer
    measure: [imin, mmi]
    order: [2, full]
  groups:
    gates:
      studies: [logic-gates]
      seeds: 10
      architectures:
        sample: 24       # of 48
        width: [10, 5, 20]
        depth: [2, 3]
        activation: [relu, tanh]
        dropout: [0.5, 0.2]   # each is trained beside no dropout
        optimiser: [adam, rmsprop]
    agents:
      studies: [unq2, xor2, xor2-to-xor3]
      seeds: 5
      architectures:
        sample: 6        # of 8
        width: [10, 20]
        depth: [2, 3]
        activation: [relu, tanh]
    network:             # the full run's agents, beside the two-layer network that the thesis describes
      studies: [unq2, xor2, xor3, xor2-d10, xor2-to-xor3, xor2-to-d10, xor2-increasing-distance]
      seeds: 30
      architectures:
        network: [coded, described]
      analyses: {}       # in the place of those above: the thesis's alone
  adversary:             # for `infoatoms sweep --against CLAIM`
    trials: 12           # settings to try beyond the sweep's
    fresh_seeds: 20

# The studies of `infoatoms run --quick`, and what it changes in each.
quick:
  logic-gates: {seeds: 3}
  unq2: {seeds: 2, train: {max_steps: 200000}}
  xor2: {seeds: 2, train: {max_steps: 600000}}
  xor2-to-xor3: {seeds: 2, train: {max_steps: 400000}}
  word-repetition: {seeds: 5}
