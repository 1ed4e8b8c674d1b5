# train -> record -> measure for each study of params.yaml, then the report.
# The outputs under data/ mirror the units that a run used. Never list data/units, which keeps them all:
# DVC would delete those of other runs.
# With --ahead, the workers that train a unit also record and measure it, which saves starting new ones.
# Remove it to run a stage on its own, as in `dvc repro train@STUDY`.
stages:
  plan:
    desc: Check params.yaml, and write out the settings that each step of each study depends on.
    cmd: infoatoms stage plan
    # The plans also hold the checksums of your own code and files, and the revisions of the installed steps.
    always_changed: true
    params:
      - params.yaml:
    outs:
      - data/plans

  train:
    foreach: ${studies}
    do:
      cmd: infoatoms stage train ${key} --ahead
      deps:
        - data/plans/${key}/train.json
      outs:
        - data/checkpoints/${key}:
            persist: true

  record:
    foreach: ${studies}
    do:
      cmd: infoatoms stage record ${key} --ahead
      deps:
        - data/plans/${key}/record.json
        - data/checkpoints/${key}
      outs:
        - data/activations/${key}:
            persist: true

  measure:
    foreach: ${studies}
    do:
      cmd: infoatoms stage measure ${key}
      deps:
        - data/plans/${key}/measure.json
        - data/activations/${key}
      outs:
        - data/measures/${key}:
            persist: true

  report:
    desc: Join the tables, draw what has changed, write the report and bring MLflow up to date.
    cmd: infoatoms run
    deps:
      - params.yaml
      - data/plans
      - data/measures
      - src/infoatoms/report
      - src/infoatoms/experiment/claims
      - src/infoatoms/studies
    outs:
      - results/claims.json:
          persist: true
      - results/report.html:
          persist: true
    metrics:
      - results/summary.json:
          persist: true
