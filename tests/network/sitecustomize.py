"""On PYTHONPATH, makes each Python process log its sockets, and refuse all beyond loopback."""

import os
import sys

LOOPBACK = ("127.0.0.1", "::1", "localhost")
_BY_ADDRESS = ("socket.connect", "socket.bind", "socket.sendto", "socket.sendmsg")
_BY_NAME = ("socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr")


def log(event, host):
    with open(os.environ["SOCKET_LOG"], "a") as file:  # noqa: PTH123
        file.write(f"{os.getpid()} {event} {host or 'every-interface'}\n")


def watch(event, details):
    if event in _BY_NAME:
        host = details[0]
    elif event in _BY_ADDRESS and isinstance(details[1], tuple):
        host = details[1][0]
    else:
        return
    log(event, host)
    if host not in LOOPBACK:
        raise PermissionError(f"{host} is beyond loopback")


log("start", "localhost")
sys.addaudithook(watch)
