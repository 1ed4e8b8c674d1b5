# The robustness sweep. A plain `dvc repro` leaves it out: run `dvc repro sweep/dvc.yaml`.
# Its units of work are stored beside those of the main pipeline, and shared with it.
stages:
  sweep:
    desc: Judge the claims in every setting of `sweep` in params.yaml.
    wdir: ..
    cmd: infoatoms sweep
    params:
      - sweep
    deps:
      - params.yaml
      - data/plans  # they change with your own code and files
      - src/infoatoms/experiment
      - src/infoatoms/studies
      - src/infoatoms/report/sweep.py
    outs:
      - results/sweep:
          persist: true
          cache: false  # or `dvc pull` would fail wherever the sweep has not been run
