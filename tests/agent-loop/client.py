"""usage: client.py SOCKET

Sends stdin to the socket, and then prints all that comes back.
"""

import os
import socket
import sys

folder, name = os.path.split(sys.argv[1])
os.chdir(folder)
with socket.socket(socket.AF_UNIX) as link:
    link.connect(name)
    link.sendall(sys.stdin.buffer.read())
    link.shutdown(socket.SHUT_WR)
    while data := link.recv(65536):
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()
