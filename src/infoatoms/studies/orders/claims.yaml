paper: Beyond the papers
figures: ["orders-*-imin"]

orders:
  width-raises-order-in-layer1:
    says: In the first layer of parity networks, synergy lies at higher orders at width 80 than at width 10.
    cites: Proca (2021), section 5.3; chapter 7, future work
    unit: orders
    where: &centre
      {study: orders, table: concentration, column: centre, checkpoint: final, gate: parity, source: layer1, target: output}
    plus: [{width: 80}]
    minus: [{width: 10}]
    expect: above
    controls: &quantile {quantile: {binning: quantile}}

  width-raises-order-in-layer2:
    says: In the second layer of parity networks, synergy lies at higher orders at width 80 than at width 10.
    cites: Proca (2021), section 5.3; chapter 7, future work
    unit: orders
    where: {<<: *centre, source: layer2}
    plus: [{width: 80}]
    minus: [{width: 10}]
    expect: above
    controls: *quantile

  narrow-parity-peaks-at-order-2:
    says: At width 10, the first layer of parity networks holds more synergy at order 2 than at any other.
    cites: Proca (2021), section 5.3
    where: {<<: *centre, column: lead, width: 10}
    expect: above
    controls: *quantile

  width-raises-order-for-majority:
    says: In the first layer of majority networks, synergy lies at higher orders at width 80 than at width 10.
    cites: Proca (2021), section 5.3; chapter 7, future work
    unit: orders
    where: {<<: *centre, gate: majority}
    plus: [{width: 80}]
    minus: [{width: 10}]
    expect: above
    controls: *quantile

  narrow-majority-peaks-at-order-2:
    says: At width 10, the first layer of majority networks holds more synergy at order 2 than at any other.
    cites: Proca (2021), section 5.3
    where: {<<: *centre, gate: majority, column: lead, width: 10}
    expect: above
    controls: *quantile
