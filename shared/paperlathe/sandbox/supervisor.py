"""Starts one command, holds it to its limits, and leaves none of its processes behind.

This is a process of its own, so that it outlives a killed worker and does not depend on a busy
one. It reads its orders from stdin, stops the command when stdin closes, and writes
"CODE REASON SECONDS" to stderr. It runs before every command, so it imports as little as it can.
"""

# ruff: noqa: PTH110, PTH123, PTH208
import ctypes
import marshal
import os
import resource
import select
import signal
import struct
import sys
import time

LINUX = sys.platform == "linux"
TICK = 0.05
THREADS_FOR_A_PROCESS = 16
PAGE = resource.getpagesize()
PR_SET_PDEATHSIG, PR_SET_CHILD_SUBREAPER, PR_SET_NO_NEW_PRIVS = 1, 36, 38
LANDLOCK_ADD_RULE, LANDLOCK_RESTRICT_SELF = 445, 446
NOTIFICATION_RECEIVE, NOTIFICATION_SEND = 0xC0502100, 0xC0182101
libc = ctypes.CDLL(None, use_errno=True)


class Orders:
    argv: list[str]
    env: dict[str, str]
    descriptors: tuple[int, ...]
    ruleset: int | None
    seccomp: bytes
    vet_signals: bool
    thread_rights: int
    folder: str
    temporary: str
    timeout: float
    memory: int
    disk: int
    processes: int
    grants: int | None
    """A pipe of doubles. With one, the command runs only for the seconds that it has carried."""


def call(function: str, *arguments: object) -> int:
    words = [ctypes.c_long(value) if isinstance(value, int) else value for value in arguments]
    result: int = getattr(libc, function)(*words)
    if result < 0:
        raise OSError(ctypes.get_errno(), f"{function}: {os.strerror(ctypes.get_errno())}")
    return result


def read(path: str) -> bytes:
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read(4096)
    except OSError:
        return b""


def lower(limit: int, value: int) -> None:
    hard = resource.getrlimit(limit)[1]
    value = value if hard == resource.RLIM_INFINITY else min(value, hard)
    resource.setrlimit(limit, (value, value))


def restrict(orders: Orders, ruleset: int) -> int:
    """Enter Landlock and seccomp. Gives the descriptor on which signals await approval, if any."""
    call("prctl", PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    call("capset", struct.pack("Ii", 0x20080522, 0), bytes(24))
    itself = struct.pack("=Qi", 4 | 8, os.open("/proc/self", os.O_PATH))
    call("syscall", LANDLOCK_ADD_RULE, ruleset, 1, itself, 0)
    if orders.thread_rights:
        threads = struct.pack("=Qi", orders.thread_rights, os.open("/proc/self/task", os.O_PATH))
        call("syscall", LANDLOCK_ADD_RULE, ruleset, 1, threads, 0)
    call("syscall", LANDLOCK_RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)
    code = ctypes.create_string_buffer(orders.seccomp)
    program = struct.pack("HP", len(orders.seccomp) // 8, ctypes.addressof(code))
    seccomp = 317 if os.uname().machine == "x86_64" else 277
    return call("syscall", seccomp, 1, 8 if orders.vet_signals else 0, program)


def enter(orders: Orders) -> None:
    os.setsid()
    os.chdir(orders.folder)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    lower(resource.RLIMIT_CORE, 0)
    lower(resource.RLIMIT_FSIZE, orders.disk)
    if LINUX:
        call("prctl", PR_SET_PDEATHSIG, int(signal.SIGKILL), 0, 0, 0)
        try:
            with open("/proc/self/oom_score_adj", "wb", buffering=0) as file:
                file.write(b"1000")
        except OSError:
            pass


def start(orders: Orders) -> tuple[int, list[int]]:
    """The command's process, and the descriptor on which its signals await approval, if any."""
    if orders.vet_signals:
        import socket

        ours, theirs = socket.socketpair()
    child = os.fork()
    if child == 0:
        try:
            os.dup2(1, 2)
            enter(orders)
            if orders.ruleset is not None:
                listener = restrict(orders, orders.ruleset)
                if orders.vet_signals:
                    socket.send_fds(theirs, [b"."], [listener])
            os.execvpe(orders.argv[0], orders.argv, orders.env)
        except (OSError, ValueError) as error:
            os.write(1, os.fsencode(f"Cannot start {orders.argv[0]}: {error}\n"))
        finally:
            os._exit(127)
    if not orders.vet_signals:
        return child, []
    theirs.close()
    return child, socket.recv_fds(ours, 1, 1)[1]


def vet_signal(listener: int, group: int) -> None:
    """Let a signal through only to the command's own process group."""
    request = ctypes.create_string_buffer(80)
    try:
        call("ioctl", listener, NOTIFICATION_RECEIVE, request)
        ticket, target = struct.unpack_from("Q24xi", request)
        try:
            inside = target in (0, -group) or (target > 0 and os.getpgid(target) == group)
            error = 0 if inside else -1
        except ProcessLookupError:
            error = -3
        call("ioctl", listener, NOTIFICATION_SEND, struct.pack("QqiI", ticket, 0, error, not error))
    except OSError:
        pass  # The sender was interrupted, or has died.


class Tree:
    """The command's processes. On Linux its orphans become this process's children."""

    def __init__(self, group: int) -> None:
        self.group = group
        self.threads = 0
        self.strangers: set[int] = set()

    def resident(self, enough: int = sys.maxsize) -> dict[int, int]:
        """Bytes by process id. It stops at `enough`, so as not to lose a race with a fork bomb."""
        if not LINUX:
            with os.popen("/bin/ps -axo pid=,pgid=,rss=") as listing:
                rows = [[int(field) for field in line.split()] for line in listing]
            return {pid: size * 1024 for pid, group, size in rows if group == self.group}
        present = {int(name) for name in os.listdir("/proc") if name.isdigit()}
        self.strangers &= present
        self.threads = 0
        found: dict[int, int] = {}
        itself = os.getpid()
        for pid in sorted(present - self.strangers, key=lambda pid: (pid < itself, pid)):
            fields = read(f"/proc/{pid}/stat").rpartition(b")")[2].split()
            if not fields:
                continue
            parent = int(fields[1])
            if parent == itself or parent in found or int(fields[2]) == self.group:
                self.threads += int(fields[17])
                found[pid] = int(fields[21]) * PAGE or resident_in_threads(pid, int(fields[17]))
            elif parent == 0 or (parent in self.strangers and pid != itself):
                self.strangers.add(pid)
            if len(found) >= enough:
                break
        return found

    def send(self, number: int) -> None:
        for target in [-self.group, *self.resident()]:
            try:  # noqa: SIM105
                os.kill(target, number)
            except OSError:
                pass

    def destroy(self) -> None:
        targets = [-self.group, self.group]
        while True:
            for target in targets:
                try:  # noqa: SIM105
                    os.kill(target, signal.SIGKILL)
                except OSError:
                    pass
            try:
                while os.waitpid(-1, os.WNOHANG)[0]:
                    pass
            except ChildProcessError:
                return
            time.sleep(0.001)
            targets = list(self.resident())


class Clock:
    """Counts the command's running time, and pauses it while it has none left to run on."""

    def __init__(self, tree: Tree, granted: float) -> None:
        self.tree, self.granted = tree, granted
        self.seconds, self.read_at, self.paused = 0.0, time.monotonic(), False

    def advance(self) -> None:
        now = time.monotonic()
        self.seconds += 0.0 if self.paused else now - self.read_at
        self.read_at = now
        if self.seconds >= self.granted:
            # At every tick, since the command's processes may wake one another.
            self.tree.send(signal.SIGSTOP)
        elif self.paused:
            self.tree.send(signal.SIGCONT)
        self.paused = self.seconds >= self.granted

    def until_due(self) -> float:
        return TICK if self.paused else max(0.0, min(TICK, self.granted - self.seconds))


def resident_in_threads(pid: int, threads: int) -> int:
    """A process whose first thread has exited reports no memory itself."""
    try:
        tasks = os.listdir(f"/proc/{pid}/task") if threads > 1 else []
    except OSError:
        return 0
    sizes = [read(f"/proc/{pid}/task/{task}/statm").split() for task in tasks]
    return max((int(size[1]) * PAGE for size in sizes if size), default=0)


def proportional(pid: int, resident: int) -> int:
    """Memory with each shared page split among its users, so that a fork does not double it.

    Mapped files, such as a large data set, do not count: the kernel can drop their pages.
    """
    _, found, rest = read(f"/proc/{pid}/smaps_rollup").partition(b"\nPss:")
    if found:
        mapped = rest.partition(b"\nPss_File:")[2] or b"0"
        return (int(rest.split()[0]) - int(mapped.split()[0])) * 1024
    return resident if not LINUX or os.path.exists(f"/proc/{pid}") else 0


def fills_disk(orders: Orders, deadline: float) -> bool:
    room, folders = orders.disk, [orders.folder, orders.temporary]
    while folders and room >= 0 and time.monotonic() < deadline:
        try:
            with os.scandir(folders.pop()) as entries:
                for entry in entries:
                    room -= max(entry.stat(follow_symlinks=False).st_blocks * 512, 4096)
                    if entry.is_dir(follow_symlinks=False):
                        folders.append(entry.path)
        except OSError:
            continue
    return room < 0


def exit_code(child: int) -> int | None:
    """Reaps orphans too. The child stays a zombie, so that its group id cannot be reused."""
    if not LINUX:
        pid, status = os.waitpid(child, os.WNOHANG)
        return os.waitstatus_to_exitcode(status) if pid else None
    while ended := os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT):
        if ended.si_pid == child:
            return ended.si_status if ended.si_code == os.CLD_EXITED else -ended.si_status
        os.waitpid(ended.si_pid, 0)
    return None


def excess(orders: Orders, tree: Tree) -> str | None:
    sizes = tree.resident(orders.processes + 1)
    if len(sizes) > orders.processes or tree.threads > orders.processes * THREADS_FOR_A_PROCESS:
        return "processes"
    if sum(sizes.values()) <= orders.memory:
        return None
    shared = sum(proportional(pid, size) for pid, size in sizes.items())
    return "memory" if shared > orders.memory else None


def watch(orders: Orders, clock: Clock, listeners: list[int], wakeup: int) -> tuple[int, str]:
    worker, now, tree = os.getppid(), time.monotonic(), clock.tree
    next_count, next_walk = now + TICK, now + 0.5
    grants = [] if orders.grants is None else [orders.grants]
    while True:
        ready = select.select([0, wakeup, *listeners, *grants], [], [], clock.until_due())[0]
        if grants and grants[0] in ready:
            clock.granted += sum(memoryview(os.read(grants[0], 4096)).cast("d"))
        clock.advance()
        signals = os.read(wakeup, 4096) if wakeup in ready else b""
        if 0 in ready or os.getppid() != worker or signal.SIGTERM in signals:
            return -9, "stopped"
        if (code := exit_code(tree.group)) is not None:
            break
        if listeners and listeners[0] in ready:
            vet_signal(listeners[0], tree.group)
        now = time.monotonic()
        if clock.seconds > orders.timeout:
            return -9, "time"
        if now > next_count:
            next_count = now + TICK / 2
            if reason := excess(orders, tree):
                return -9, reason
            if grants:
                # Counting gigabytes of mapped pages is slow, and holds up the run.
                next_count += min(10 * (time.monotonic() - now), 1.0)
        if now > next_walk:
            if fills_disk(orders, now + min(orders.timeout, clock.granted) - clock.seconds):
                return -9, "disk"
            next_walk = now + max(0.5, 20 * (time.monotonic() - now))
    return code, "exit"


def remove(folder: str) -> None:
    """By rm, which copes with any depth. Only a folder that the command locked needs chmod."""
    for argv in (["rm", "-rf"], ["chmod", "-R", "u+rwx"], ["rm", "-rf"]):
        if os.path.lexists(folder):
            quiet = [(os.POSIX_SPAWN_OPEN, 2, os.devnull, os.O_WRONLY, 0)]
            os.waitpid(os.posix_spawnp(argv[0], [*argv, folder], {}, file_actions=quiet), 0)


def main() -> None:
    orders = Orders()
    vars(orders).update(marshal.load(sys.stdin.buffer))
    if LINUX:
        call("prctl", PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    wakeup, alarm = os.pipe()
    os.set_blocking(alarm, False)
    signal.set_wakeup_fd(alarm, warn_on_full_buffer=False)
    for number in (signal.SIGCHLD, signal.SIGTERM):
        signal.signal(number, lambda *_: None)
    if orders.grants is not None:
        os.set_inheritable(orders.grants, False)
    child, listeners = start(orders)
    tree = Tree(child)
    clock = Clock(tree, float("inf") if orders.grants is None else 0.0)
    try:
        code, reason = watch(orders, clock, listeners, wakeup)
    finally:
        tree.destroy()
        remove(orders.temporary)
    # As a shell reports a signal, and as bubblewrap does.
    os.write(2, f"{code if code >= 0 else 128 - code} {reason} {clock.seconds}".encode())
    os._exit(0)


if __name__ == "__main__":
    main()
