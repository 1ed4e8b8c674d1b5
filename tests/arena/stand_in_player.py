"""A stand-in for the Unity player: it speaks ML-Agents' gRPC protocol, and the simulator does its physics.

Like a current player it has more tags than the simulator, moves to a file's next arena at each ending and
reset, on a counter that loading a file does not set back, reports an ending together with the next episode's
first observation, and logs every step beside its executable. Extra agents repeat the first's observation.
"""

import argparse
import os
import shlex
import struct
import sys
import time
import uuid
from pathlib import Path

ARENA_CHANNEL = uuid.UUID("9c36c837-cad5-498a-b675-bc19c9370072")
BEHAVIOUR = "AnimalAI?team=0"


def install(folder, *options):
    """An executable that starts the stand-in. Each start adds its process id to `folder/pids`."""
    path = folder / "player.x86_64"
    command = shlex.join([sys.executable, __file__, "--pids", str(folder / "pids"), *options])
    path.write_text(
        f'#!/bin/sh\nexec {command} --executable "$0" "$@" 2>>{shlex.quote(str(folder / "log"))}\n'
    )
    path.chmod(0o755)
    return path


def arena_file(side_channel):
    """A frame is a 16-byte channel id, a length and a payload."""
    while side_channel:
        (length,) = struct.unpack_from("<i", side_channel, 16)
        if uuid.UUID(bytes_le=side_channel[:16]) == ARENA_CHANNEL:
            return side_channel[20 : 20 + length].decode()
        side_channel = side_channel[20 + length :]
    return None


class StandIn:
    def __init__(self, options, seed):
        self.options, self.seed, self.envs, self.episode = options, seed, {}, 0
        self.arena, self.is_merged = -1, False
        logs = options.executable.resolve().parent / "ObservationLogs"
        logs.mkdir(exist_ok=True)
        self.log = (logs / "Observations.csv").open("a", buffering=1)

    def answer(self, request, output):
        from mlagents_envs.communicator_objects.command_pb2 import RESET

        if path := arena_file(request.side_channel):
            self.load(path)
        agents = output.rl_output.agentInfos[BEHAVIOUR].value
        if request.command == RESET:
            spec = output.rl_initialization_output.brain_parameters.add(brain_name=BEHAVIOUR).action_spec
            spec.num_discrete_actions = 2
            spec.discrete_branch_sizes.extend([3, 3])
        else:
            move, turn = request.agent_actions[BEHAVIOUR].value[0].discrete_actions
            print(move, turn, sep=",", file=self.log)
            observation, reward, done, _, _ = self.env.step(3 * move + turn)
            self.report(agents, observation, reward, done)
            if not done:
                return
        self.episode += 1
        self.report(agents, self.env.reset(options={"arena": self.next_arena()})[0], 0, False)

    def next_arena(self):
        arenas = self.env.task.arenas
        self.arena = (self.arena + 1) % len(arenas)
        while self.is_merged:  # pass over the rest of the last episode
            self.is_merged, self.arena = arenas[self.arena].merges_next, (self.arena + 1) % len(arenas)
        self.is_merged = arenas[self.arena].merges_next
        return self.arena

    def load(self, path):
        from infoatoms.arena import make_env

        if path not in self.envs:
            rays = {"rays_per_side": self.options.raysPerSide, "ray_max_degrees": self.options.rayMaxDegrees}
            self.envs[path] = make_env(Path(path), seed=self.seed, **rays)
        self.env = self.envs[path]

    def report(self, agents, observation, reward, done):
        values, layout = observation.tolist(), self.env.layout
        rays = []
        for ray in range(layout.n_rays):
            *tags, nothing = values[layout.ray_flags(ray)]
            rays += [*tags, *[0] * (self.options.tags - len(tags)), nothing, values[layout.ray_distance(ray)]]
        for number in range(self.options.agents):
            agent = agents.add(id=self.episode * self.options.agents + number, reward=reward, done=done)
            for sensor in (rays, values[layout.health :]):
                agent.observations.add(shape=[len(sensor)]).float_data.data.extend(sensor)


def serve(options):
    import grpc
    from mlagents_envs.communicator_objects.unity_message_pb2 import UnityMessageProto
    from mlagents_envs.communicator_objects.unity_to_external_pb2_grpc import UnityToExternalProtoStub

    channel = grpc.insecure_channel(f"127.0.0.1:{options.mlagents_port}", [("grpc.enable_http_proxy", 0)])
    exchange = UnityToExternalProtoStub(channel).Exchange
    hello = UnityMessageProto(header={"status": 200})
    hello.unity_output.rl_initialization_output.communication_version = "1.5.0"
    hello.unity_output.rl_initialization_output.capabilities.baseRLCapabilities = True
    player = StandIn(options, exchange(hello, wait_for_ready=True).unity_input.rl_initialization_input.seed)
    reply = exchange(UnityMessageProto(header={"status": 200}))
    while reply.header.status == 200:
        message = UnityMessageProto(header={"status": 200})
        player.answer(reply.unity_input.rl_input, message.unity_output)
        reply = exchange(message)


def main():
    parser = argparse.ArgumentParser(allow_abbrev=False)
    for flag in ("--mlagents-port", "--raysPerSide", "--rayMaxDegrees"):
        parser.add_argument(flag, type=int)
    parser.add_argument("--pids", type=Path)
    parser.add_argument("--executable", type=Path)
    parser.add_argument("--agents", type=int, default=1)
    parser.add_argument("--tags", type=int, default=12)
    parser.add_argument("--fault", choices=["crash", "silent", "stubborn"])
    options, _ = parser.parse_known_args()
    with options.pids.open("a") as pids:
        print(os.getpid(), file=pids)
    if options.fault == "crash":
        sys.exit(3)
    try:
        if options.fault != "silent":
            serve(options)
    finally:
        if options.fault:  # it must be killed
            time.sleep(120)


if __name__ == "__main__":
    main()
