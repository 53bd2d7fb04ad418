# Runs in a sandbox, on any Python 3. See frames.py and handover.py.
import os
import queue
import signal
import socket
import struct
import sys
import threading
from contextlib import suppress

ALIVE, OPEN, DATA, END, ACK, RESET = range(6)
HEADER = struct.Struct(">BLL")
sending = threading.Lock()
streams: "dict[int, Stream]" = {}


def send(kind: int, number: int, data: bytes = b"") -> None:
    with sending:
        sys.stdout.buffer.write(HEADER.pack(kind, number, len(data)) + data)
        sys.stdout.buffer.flush()


class Stream:
    def __init__(self, number: int, peer: socket.socket) -> None:
        self.number, self.peer, self.credit = number, peer, threading.Semaphore(16)
        self.inbox: "queue.Queue[tuple[int, bytes]]" = queue.Queue()  # noqa: UP037

    def outward(self) -> None:
        with suppress(OSError):
            for data in iter(lambda: self.peer.recv(1 << 16), b""):
                self.credit.acquire()
                send(DATA, self.number, data)
        send(END, self.number)

    def inward(self) -> None:
        try:
            for kind, data in iter(self.inbox.get, (RESET, b"")):
                if kind == END:
                    self.peer.shutdown(socket.SHUT_WR)
                else:
                    self.peer.sendall(data)
                    send(ACK, self.number)
        except OSError:
            send(RESET, self.number)
        del streams[self.number]
        with self.peer, suppress(OSError):
            self.peer.shutdown(socket.SHUT_RD)
        self.credit.release()


def accept(listener: socket.socket) -> None:
    for number in range(1, 1 << 32):
        with suppress(OSError):
            peer = listener.accept()[0]
            peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            stream = streams[number] = Stream(number, peer)
            send(OPEN, number)
            threading.Thread(target=stream.outward, daemon=True).start()
            threading.Thread(target=stream.inward, daemon=True).start()


def main(port: str, door: str) -> None:
    listener = socket.socket()
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    listener.bind(("127.0.0.1", int(port)))
    listener.listen(1024)
    try:
        with socket.socket(socket.AF_UNIX) as out:
            out.connect(door)
            out.sendmsg([b"."], [(socket.SOL_SOCKET, socket.SCM_RIGHTS, struct.pack("i", listener.fileno()))])
        listener.close()
        send(ALIVE, 0)
    except OSError:
        send(ALIVE, 0)
        threading.Thread(target=accept, args=[listener], daemon=True).start()
    while True:
        signal.alarm(45)
        head = sys.stdin.buffer.read(HEADER.size)
        if len(head) < HEADER.size:
            os._exit(0)
        kind, number, size = HEADER.unpack(head)
        data, stream = sys.stdin.buffer.read(size), streams.get(number)
        if stream and kind == ACK:
            stream.credit.release()
        elif stream:
            stream.inbox.put((kind, data))


if __name__ == "__main__":
    main(*sys.argv[1:])
