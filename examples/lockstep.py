"""Two processes in lockstep over loopback. The guest joins late, from a snapshot; then only input is sent."""

import json
import random
import socket
import subprocess
import sys
from typing import BinaryIO

import headwater as hw

ACTIONS = "forward", "left", "right", "jump"
STEPS_ALONE, STEPS_TOGETHER = 120, 300


def join(world: hw.World, index: int) -> None:
    body = hw.Walker(), hw.Collider((0.7, 1.8, 0.7), "cylinder")
    world.spawn(hw.Transform(world.terrain.start), hw.Player(index=index), *body)


def step(world: hw.World, held_by_player: dict[int, list[str]]) -> None:
    for index, held in sorted(held_by_player.items()):
        actions = world.resource(hw.Input).player(index)
        for action in ACTIONS:
            (actions.press if action in held else actions.release)(action)
    world.tick()


def play(world: hw.World, own: int, peer: BinaryIO) -> None:
    """In each step, swap input and checksums with the other process, and only then simulate."""
    world.spawn(hw.Transform((500.0 * own, 50, 0)), hw.Viewer(distance=200), local=True)  # each has its own
    for _ in range(STEPS_TOGETHER):
        held, checksum = random.sample(ACTIONS, 2), world.checksum()
        peer.write(json.dumps([held, checksum]).encode() + b"\n")
        peer.flush()
        their_held, their_checksum = json.loads(peer.readline())
        if their_checksum != checksum:
            sys.exit(f"Out of step at {world.time:.2f} s.")
        step(world, {own: held, 1 - own: their_held})
    print(f"Player {own} ends at {world.time:.0f} s with {world.checksum()[:12]}.")


def host() -> None:
    with hw.World("wilds") as world, socket.create_server(("127.0.0.1", 0)) as server:
        join(world, 0)
        for _ in range(STEPS_ALONE):
            step(world, {0: ["forward"]})
        server.settimeout(300)
        process = subprocess.Popen([sys.executable, __file__, str(server.getsockname()[1])])
        with server.accept()[0] as connection, connection.makefile("rwb") as peer:
            join(world, 1)
            world.save(peer)
            play(world, 0, peer)
        sys.exit(process.wait())


def guest(port: int) -> None:
    connection = socket.create_connection(("127.0.0.1", port))
    with connection, connection.makefile("rwb") as peer, hw.World.load(peer) as world:
        play(world, 1, peer)


if __name__ == "__main__":
    guest(int(sys.argv[1])) if len(sys.argv) > 1 else host()
