"""Training a Stable-Baselines3 model a little at a time."""

from stable_baselines3.common.logger import Logger
from stable_baselines3.common.on_policy_algorithm import OnPolicyAlgorithm


def learn_more(model: OnPolicyAlgorithm, steps: int) -> None:
    """Go on from where training stopped, without printing."""
    if not (model._custom_logger or model.tensorboard_log or model.verbose):
        model.set_logger(Logger(None, []))  # Or every call would leave an empty temporary folder behind.
    model.learn(steps, reset_num_timesteps=False, log_interval=None)  # type: ignore[arg-type]
