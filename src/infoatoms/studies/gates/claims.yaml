# The claims of Proca's thesis (UCL, 2021) about logic gates. docs/reference/settings.md explains the keys.
#
# The margins were fixed before any of these contrasts was computed:
#   0.2 bits    per unit of dropout: a tenth of a gate's one bit, over dropout 0 to 0.5
#   0.2         "agree": a rank correlation above 0.8
#   0.3         "tracks": a rank correlation above 0.7, so that half of the variance in rank is shared

paper: "Proca (2021), Jack of All Trades, or Master of One (MSc thesis, UCL)"

logic gates:
  gates-xor-synergy-above-unq:
    says: XOR networks keep more input synergy than UNQ networks.
    cites: section 5.4, first claim; figures 5.3 and 5.4
    figures: ["synergy-*-imin"]
    headline: true
    where: &gate-input {study: logic-gates, checkpoint: final, quantity: synergy, source: input, target: layer1}
    plus: [{gate: xor}]
    minus: [{gate: unq}]
    expect: above
    by_construction: &one-bit
      unbinned: >-
        Without bins, any network that keeps its four inputs apart has exactly 1 bit of input synergy and 1 of
        redundancy, whatever its gate or dropout. So this control makes the claim false.

  gates-xor-redundancy-above-unq:
    says: XOR networks keep more input redundancy than UNQ networks.
    cites: section 5.4, first claim; figures 5.1 and 5.2
    figures: ["redundancy-*-imin"]
    where: {<<: *gate-input, quantity: redundancy}
    plus: [{gate: xor}]
    minus: [{gate: unq}]
    expect: above
    by_construction: *one-bit

  gates-synergy-falls-with-depth:
    says: Synergy falls with depth, on average from the input to the last layer.
    cites: section 5.4, second claim; figures 5.3 and 5.4
    figures: ["synergy-*-imin"]
    unit: bits per layer
    where: &gate-layers {study: logic-gates, checkpoint: final, quantity: synergy, to_next: true}
    slope_over: depth
    expect: below
    by_construction:
      unbinned: >-
        Without bins, inputs that are kept apart have 1 bit of synergy, and no layer can have more about a
        one-bit output. So under this control synergy cannot rise from the input to the last layer.

  gates-redundancy-falls-after-input:
    says: The first hidden layer holds less redundancy than the input.
    cites: section 5.4, second claim; figures 5.1 and 5.2
    figures: ["redundancy-*-imin"]
    where: {<<: *gate-layers, quantity: redundancy}
    plus: [{source: layer1}]
    minus: [{source: input}]
    expect: below

  gates-compressed-into-unique:
    says: Synergy and redundancy are compressed into unique information, among pairs of units.
    cites: section 5.3; section 5.4, second claim
    figures: ["unique-*-imin"]
    where: {<<: *gate-layers, quantity: unique, order: 2}
    plus: [{source: layer1}]
    minus: [{source: input}]
    expect: above
    by_construction:
      unbinned: >-
        Without bins, inputs that are kept apart have no unique information, so under this control a hidden
        layer cannot have less.

  gates-compressed-into-unique-full-order:
    says: Synergy and redundancy are compressed into unique information, in the layer as a whole.
    cites: section 5.3; section 5.4, second claim
    figures: ["unique-*-imin"]
    where: {<<: *gate-layers, quantity: unique, order: full}
    plus: [{source: layer1}]
    minus: [{source: input}]
    expect: above

  # The input has two sources, so its two orders are one number. Only hidden layers can test these three.
  order-2-tracks-full-order-synergy:
    says: Order 2 ranks hidden layers and conditions by synergy as full order does.
    cites: section 5.4, third claim; figures 5.3 and 5.4
    figures: ["synergy-*-imin"]
    unit: rank correlation
    where: &gate-hidden {<<: *gate-layers, source: "layer*", order: 2}
    correlate_with: {<<: *gate-hidden, order: full}
    within: [condition, source]
    expect: same
    baseline: 1
    margin: 0.3

  order-2-tracks-full-order-redundancy:
    says: Order 2 ranks hidden layers and conditions by redundancy as full order does.
    cites: section 5.4, third claim; figures 5.1 and 5.2
    figures: ["redundancy-*-imin"]
    unit: rank correlation
    where: {<<: *gate-hidden, quantity: redundancy}
    correlate_with: {<<: *gate-hidden, quantity: redundancy, order: full}
    within: [condition, source]
    expect: same
    baseline: 1
    margin: 0.3

  order-2-above-full-order:
    says: Hidden layers hold more synergy in pairs of units than at full order.
    cites: section 5.4, third claim; figures 5.3 and 5.4
    figures: ["synergy-*-imin"]
    where: *gate-hidden
    plus: [{order: 2}]
    minus: [{order: full}]
    expect: above

  dropout-prunes-unneeded-synergy:
    says: Dropout prunes the input synergy that UNQ does not need.
    cites: section 5.4, fourth claim; figure 5.3
    figures: [synergy-unq-imin]
    unit: bits per unit of dropout
    where: {<<: *gate-input, gate: unq}
    slope_over: dropout
    expect: below
    by_construction: *one-bit

  dropout-prunes-unneeded-redundancy:
    says: Dropout prunes the input redundancy that UNQ does not need.
    cites: section 5.4, fourth claim; figure 5.1
    figures: [redundancy-unq-imin]
    unit: bits per unit of dropout
    where: {<<: *gate-input, gate: unq, quantity: redundancy}
    slope_over: dropout
    expect: below
    by_construction: *one-bit

  dropout-spares-needed-synergy:
    says: Dropout leaves the input synergy that XOR needs as it is.
    cites: section 5.4, fourth claim; figure 5.4
    figures: [synergy-xor-imin]
    unit: bits per unit of dropout
    where: {<<: *gate-input, gate: xor}
    slope_over: dropout
    expect: same
    margin: 0.2
    by_construction:
      unbinned: >-
        Without bins, any network that keeps its four inputs apart has exactly 1 bit of input synergy,
        whatever its dropout. So this control makes the claim true.

  dropout-raises-hidden-redundancy:
    says: Dropout raises the last hidden layer's redundancy about the output.
    cites: section 5.2; section 5.4, last claim; figures 5.1 and 5.2
    figures: ["redundancy-*-imin"]
    headline: true
    unit: bits per unit of dropout
    where: {<<: *gate-layers, quantity: redundancy, target: output}
    slope_over: dropout
    expect: above

  gates-imin-and-mmi-agree:
    says: I_min and MMI rank layers and conditions by synergy alike.
    cites: section 5.1; appendix, figures 3 and 4
    figures: ["synergy-*"]
    unit: rank correlation
    where: {<<: *gate-layers, measure: imin}
    correlate_with: {<<: *gate-layers, measure: mmi}
    within: [condition, source]
    expect: same
    baseline: 1
    margin: 0.2
