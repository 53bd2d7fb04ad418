"""A port on loopback that passes connections on, and can drop, refuse or stall them as a network would."""

import socket
import threading
from contextlib import suppress


class Relay:
    def __init__(self, dial):
        """`dial` returns a new connection to the other side."""
        self._dial = dial
        self._connections = set()
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self.down = False
        """While this is true, new connections end at once."""
        self.flowing = threading.Event()
        """While this is clear, connections stay open and nothing passes."""
        self.flowing.set()
        self._acceptor = threading.Thread(target=self._accept, daemon=True)
        self._acceptor.start()

    def drop(self):
        for connection in self._connections.copy():
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def cut(self):
        self.down = True
        self.drop()

    def close(self):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._acceptor.join()
        self._listener.close()
        self.drop()

    def _accept(self):
        with suppress(OSError):
            while True:
                threading.Thread(target=self._serve, args=[self._listener.accept()[0]], daemon=True).start()

    def _serve(self, near):
        with near, suppress(OSError), self._dial() as far:
            self._connections |= {near, far}
            if not self.down:
                back = threading.Thread(target=_copy, args=[far, near, self.flowing], daemon=True)
                back.start()
                _copy(near, far, self.flowing)
                back.join()
            self._connections -= {near, far}


def _copy(source, target, flowing):
    with suppress(OSError):
        if target.family == socket.AF_INET:
            target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        while data := source.recv(1 << 18):
            flowing.wait()
            target.sendall(data)
    with suppress(OSError):
        target.shutdown(socket.SHUT_WR)
