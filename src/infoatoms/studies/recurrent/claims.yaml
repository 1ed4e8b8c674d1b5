paper: Beyond the papers
figures: ["memory-*-imin"]

recurrent:
  memory-xor-synergy-above-unq:
    says: At the last cue, cue and memory hold more synergy about the action in XOR agents than in UNQ agents.
    cites: Proca (2021), chapter 7, future work
    where: &cue-memory
      {study: recurrent, table: episode, estimator: corrected, checkpoint: final, moment: last cue,
       source: cue-memory, target: action, quantity: synergy}
    plus: [{gate: xor}]
    minus: [{gate: unq}]
    expect: above
    controls: &mmi {mmi: {measure: mmi}}

  memory-synergy-is-learned:
    says: In XOR agents, training raises the synergy of cue and memory about the right answer.
    cites: Proca (2021), chapter 7, future work
    where: {<<: *cue-memory, gate: xor, target: answer}
    minus: [{checkpoint: initial}]
    expect: above
    controls: *mmi

  memory-compresses-synergy:
    says: At the go signal, pairs of memory units hold less synergy than cue and memory did at the last cue.
    cites: Proca (2021), chapter 7, second claim
    where: {<<: *cue-memory, gate: xor}
    plus: [{moment: go, source: memory-memory}]
    minus: [{}]
    expect: below
    controls: *mmi

  memory-solves-xor:
    says: Recurrent agents answer the delayed XOR better than feed-forward agents.
    figures: [accuracy]
    unit: share correct
    where: &cue-accuracy {study: recurrent, table: accuracy, checkpoint: final}
    plus: [{condition: xor-recurrent}]
    minus: [{condition: xor-feedforward}]
    expect: above
    by_construction:
      main: >-
        A feed-forward agent sees neither cue when it answers, so the task itself holds it at chance. The
        claim asks only that recurrent agents learn.

  feedforward-stays-at-chance:
    says: Feed-forward agents stay at chance.
    figures: [accuracy]
    unit: share correct
    where: {<<: *cue-accuracy, agent: feedforward}
    expect: same
    baseline: 0.5
    margin: 0.05
    by_construction:
      main: >-
        A feed-forward agent sees neither cue when it answers, so the task itself holds it at chance. That
        makes the claim true.
