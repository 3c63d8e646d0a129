"""A fresh Python kernel that runs other people's cells within limits. It is no sandbox."""

import os
import subprocess
import time
from pathlib import Path
from queue import Empty
from threading import Event
from typing import Any, Self

from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import KernelManager

ONE_CORE = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}
LONGEST_SOCKET_PATH = 95  # systems allow 103 or 107 bytes, and Jupyter adds a few
# Linux counts all the memory that a process can write to. Elsewhere this fails, or does nothing.
LIMIT_MEMORY = "(lambda r: r.setrlimit(r.RLIMIT_DATA, ({0}, {0})))(__import__('resource'))"
# Linux then kills the kernel with its parent, even one that was itself killed outright.
DIE_WITH_PARENT = "__import__('ctypes').CDLL(None).prctl(1, 9)"  # PR_SET_PDEATHSIG, SIGKILL


class KernelLost(Exception):
    """The kernel can run nothing more; the message says why."""


def this_python(scratch: Path, kind: type[KernelManager] = KernelManager) -> KernelManager:
    """A kernel, not yet started, that has this package and keeps its own files in `scratch`."""
    manager = kind(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
    manager.connection_file, sockets = str(scratch / ".k.json"), str(scratch / ".k")
    # Socket files are better than ports, which kernels that start together can race for.
    if os.name == "posix" and len(os.fsencode(sockets)) <= LONGEST_SOCKET_PATH:
        manager.transport, manager.ip = "ipc", sockets
    return manager


class Kernel:
    """Works in `folder`, for at most `seconds` in all, or until `stop` is set."""

    def __init__(
        self,
        folder: Path,
        seconds: float,
        gigabytes: float | None = None,
        stop: Event | None = None,
    ) -> None:
        self.manager = this_python(folder)
        self.folder, self.deadline = folder, time.monotonic() + seconds
        self.stop = stop or Event()
        self._limits = [DIE_WITH_PARENT]
        if gigabytes:
            self._limits.append(LIMIT_MEMORY.format(int(gigabytes * 1e9)))

    def __enter__(self) -> Self:
        own_files = {"TMPDIR": str(self.folder), "IPYTHONDIR": str(self.folder / ".ipython")}
        self.manager.start_kernel(
            cwd=str(self.folder),
            env={**os.environ, **ONE_CORE, **own_files},
            extra_arguments=["--HistoryManager.enabled=False"],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        self.client = self.manager.client(context=self.manager.context)
        # Output is never read, so a cell that prints without end cannot flood us.
        self.client.start_channels(iopub=False, stdin=False, hb=False, control=False)
        return self

    def __exit__(self, *_: object) -> None:
        self.client.shell_channel.stop()
        self.manager.shutdown_kernel(now=True)

    def run(self, code: str, **expressions: str) -> dict[str, Any]:
        """The kernel's reply to `code`, with the values of `expressions` afterwards.

        Code that takes half of the time left is interrupted, so that later cells get a turn.
        """
        limits, self._limits = self._limits, []
        for limit in limits:
            self.run(limit)
        self.client.execute(
            code, user_expressions=expressions, allow_stdin=False, stop_on_error=False
        )
        reply = self._wait(until=(time.monotonic() + self.deadline) / 2)
        if reply is not None:
            return reply
        self.manager.interrupt_kernel()
        if self._wait(until=self.deadline) is None:
            raise KernelLost("ran into the time limit")
        return {"status": "interrupted"}

    def _wait(self, until: float) -> dict[str, Any] | None:
        while time.monotonic() < until:
            if self.stop.is_set():
                raise KernelLost("was stopped")
            try:
                return self.client.get_shell_msg(timeout=0.2)["content"]
            except Empty:
                if not self.manager.is_alive():
                    raise KernelLost("crashed the kernel") from None
        return None
