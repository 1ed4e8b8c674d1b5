# Two of NeuroGym's decision tasks, learned in turn or interleaved. README.md has the design and the result.

studies:
  decisions:
    kind: torch
    seeds: 10
    train:
      module: decisions    # decisions.py, beside this file
      options:
        width: 10
        steps_per_task: 2000
        batch_size: 64
        learning_rate: 0.01
        training_trials: 4000    # of each task
        held_out_trials: 250
      conditions:
        pair: [dm, ctxdm]
        schedule: [in_turn, interleaved]
    record:
      layers: [rnn]
      steps: all           # a row for each step, and each trial an episode
    measure:
      measures: [gaussian]
      links: [{source: rnn, target: rnn, lag: 1}]    # pairs of units, about the whole layer's next state

claims:
  contrasts:
    interleaving-raises-synergy-in-dm:
      says: Interleaving dm1 and dm2 leaves more synergy about the next state than learning them in turn.
      where: {study: decisions, pair: dm, checkpoint: final, source: rnn, target: rnn+1, quantity: synergy}
      plus: [{schedule: interleaved}]
      minus: [{schedule: in_turn}]
      expect: above
    interleaving-raises-synergy-in-ctxdm:
      says: Interleaving ctxdm1 and ctxdm2 leaves more synergy about the next state than learning them in turn.
      where: {study: decisions, pair: ctxdm, checkpoint: final, source: rnn, target: rnn+1, quantity: synergy}
      plus: [{schedule: interleaved}]
      minus: [{schedule: in_turn}]
      expect: above
