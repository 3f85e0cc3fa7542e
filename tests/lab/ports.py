#!/usr/bin/env python3
"""Prints PORT_NAME=NUMBER for each NAME given, from one block of free loopback ports.

Some components start long after their port was chosen. Blocks keep those ports safe: they lie below the
range that the kernel hands to clients, and another lab passes over a block of which any port is in use.
"""

import random
import socket
import sys

BLOCK_SIZE = 16
BLOCKS = range(10_000, 32_000, BLOCK_SIZE)


def is_free(port: int) -> bool:
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except OSError:
        return False
    return True


def main(names: list[str]) -> None:
    for first in random.sample(BLOCKS, len(BLOCKS)):
        ports = range(first, first + BLOCK_SIZE)
        if all(map(is_free, ports)):
            for name, port in zip(names, ports[: len(names)], strict=True):
                print(f"PORT_{name}={port}")
            return
    sys.exit("lab: no free block of loopback ports")


if __name__ == "__main__":
    main(sys.argv[1:])
