"""Follow what a PPO policy's units tell about its action as it learns CartPole.

Writes figures to the working directory; `infoatoms ui` shows the logged run.
"""

from stable_baselines3 import PPO
from stable_baselines3.common.env_util import make_vec_env

import infoatoms as ia

model = PPO(
    "MlpPolicy", make_vec_env("CartPole-v1", 8), n_steps=256, batch_size=256, learning_rate=1e-3, seed=0
)
monitor = ia.MonitorCallback(every=4096, run_name="cartpole")
model.learn(30_000, callback=monitor)
ia.plot_training(monitor.history).savefig("cartpole-training.png")

# The features are the observation: cart position and speed, pole angle and angular speed.
recording = ia.record_episodes(model, "CartPole-v1", ["features_extractor", "mlp_extractor.policy_net.[13]"])
print(recording, ia.profile_layers(recording), sep="\n")
angle_and_spin = ia.discretize(recording["features_extractor"][:, 2:], bins=4)
ia.plot_lattice(ia.lattice(angle_and_spin, recording.labels["action"])).savefig("cartpole-lattice.png")
