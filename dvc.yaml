# train -> record -> measure for each study of params.yaml, then the report.
# Outputs persist because they hold finished units of work, from which an interrupted stage resumes.
stages:
  plan:
    desc: Check params.yaml, and write out the settings that each step of each study depends on.
    cmd: infoatoms stage plan
    # Arena files and the installed version also decide the plans, and DVC cannot know of those.
    always_changed: true
    params:
      - params.yaml:
    outs:
      - data/plans

  train:
    foreach: ${studies}
    do:
      cmd: infoatoms stage train ${key}
      deps:
        - data/plans/${key}/train.json
      outs:
        - data/checkpoints/${key}:
            persist: true

  record:
    foreach: ${studies}
    do:
      cmd: infoatoms stage record ${key}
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
      - src/infoatoms/studies/claims
    outs:
      - results/claims.json:
          persist: true
      - results/report.html:
          persist: true
    metrics:
      - results/summary.json:
          persist: true
