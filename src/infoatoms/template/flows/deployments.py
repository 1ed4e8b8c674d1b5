"""The Prefect deployments of this folder. `infoatoms serve` runs this script.

Where their units of work run is set under `execution` in params.yaml.
"""

import infoatoms.pipeline  # noqa: F401 (turns Prefect's analytics off, which must precede its import)

# isort: split
from prefect import serve
from prefect.types.entrypoint import EntrypointType

from infoatoms.pipeline.flows import evaluate, reproduce, sweep, train

# Each is started as `prefect deployment run FLOW/NAME`. The parameters are defaults that -p overrides.
DEPLOYMENTS = [
    (train, "local", {}),
    (evaluate, "local", {}),
    (reproduce, "local", {}),
    (reproduce, "quick", {"quick": True}),
    (sweep, "local", {}),
]

if __name__ == "__main__":
    serve(
        *(
            flow.to_deployment(name, parameters=parameters, entrypoint_type=EntrypointType.MODULE_PATH)
            for flow, name, parameters in DEPLOYMENTS
        ),
        limit=1,  # one run already uses every core
    )
