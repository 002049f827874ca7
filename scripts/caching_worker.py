"""A worker for --remote that asks the real one only what it has not been asked before.

Usage: caching_worker.py ENGINESCOPE CACHE_FOLDER

A folder serves one model. measure_finder.py draws the same few pictures thousands of times.
"""

import hashlib
import json
import math
import os
import subprocess
import sys
from pathlib import Path
from typing import IO


def read_frame(stream: IO[bytes]) -> bytes:
    """As src/worker/protocol.rs has it. Empty at the end of the stream."""
    length = stream.read(4)
    if not length:
        return b""
    header = stream.read(int.from_bytes(length, "little"))
    sizes = (
        math.prod(shape) * int(dtype.lstrip("abfilnotu") or 8) // 8
        for _, dtype, shape in json.loads(header)["tensors"]
    )
    return length + header + stream.read(sum(sizes))


def main(program: str, cache: Path) -> None:
    worker = subprocess.Popen([program, "worker"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert worker.stdin and worker.stdout
    out, load = sys.stdout.buffer, b""
    out.write(worker.stdout.readline())
    out.flush()
    while request := read_frame(sys.stdin.buffer):
        file = cache / hashlib.sha1(request).hexdigest()
        if not file.exists():
            for each in filter(None, (load, request)):
                worker.stdin.write(each)
                worker.stdin.flush()
                reply = read_frame(worker.stdout)
            draft, load = cache / str(os.getpid()), b""
            draft.write_bytes(reply)
            draft.rename(file)
        elif b'"Load"' in request[:32]:
            load = request
        out.write(file.read_bytes())
        out.flush()


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
