"""Seccomp filters, as classic BPF. Assembled here because libseccomp is a system package."""

import errno
import os
import platform
import socket
import struct
import sys
from collections.abc import Iterable

from paperlathe.sandbox.backend import Unusable

# name:x86_64:aarch64. From 424 on, every architecture has the same numbers.
_TABLE = """
    open:2:- openat:257:56 openat2:437:437 truncate:76:45 fallocate:285:47 ioctl:16:29 fcntl:72:25
    socket:41:198 socketpair:53:199 connect:42:203 bind:49:200 setsid:112:157 setpgid:109:154
    kill:62:129 tkill:200:130 tgkill:234:131 rt_sigqueueinfo:129:138 rt_tgsigqueueinfo:297:240
    pidfd_send_signal:424:424 pidfd_open:434:434 clone:56:220 clone3:435:435 unshare:272:97
    setns:308:268 chmod:90:- fchmod:91:52 fchmodat:268:53 chown:92:- fchown:93:55 lchown:94:-
    fchownat:260:54 utime:132:- utimes:235:- futimesat:261:- utimensat:280:88 setxattr:188:5
    lsetxattr:189:6 fsetxattr:190:7 removexattr:197:14 lremovexattr:198:15 fremovexattr:199:16
    getxattr:191:8 lgetxattr:192:9 add_key:248:217 request_key:249:218 keyctl:250:219
    io_uring_setup:425:425 bpf:321:280 perf_event_open:298:241 userfaultfd:323:282 syslog:103:116
    memfd_create:319:279 memfd_secret:447:447 shmget:29:194 shmat:30:196 shmctl:31:195
    semget:64:190 semop:65:193 semctl:66:191 semtimedop:220:192 msgget:68:186 msgsnd:69:189
    msgrcv:70:188 msgctl:71:187 mq_open:240:180 mq_unlink:241:181 prlimit64:302:261
    setpriority:141:140 ioprio_set:251:30 sched_setparam:142:118 sched_setscheduler:144:119
    sched_setaffinity:203:122 sched_setattr:314:274 inotify_add_watch:254:27 fanotify_init:300:262
"""
_ARCHITECTURES = {"x86_64": (1, 0xC000003E), "aarch64": (2, 0xC00000B7)}
_NEWEST_CALL = 450
"""Later ones, such as fchmodat2 and setxattrat, look absent, so libc uses the older form."""

_LOAD, _AND, _EQUAL, _ABOVE, _RETURN = 0x20, 0x54, 0x15, 0x25, 0x06
_NEW_USER_NAMESPACE = 0x10000000
_AF_NETLINK = 16
_F_SETOWN, _F_SETOWN_EX, _F_SETLEASE = 8, 15, 1024
# TCGETS, TCGETS2, TIOCGWINSZ, FIONREAD, FIONBIO, FIONCLEX, FIOCLEX
_HARMLESS_IOCTLS = (0x5401, 0x802C542A, 0x5413, 0x541B, 0x5421, 0x5450, 0x5451)
# By the type byte: "F" for the driver, and none for its unified memory, whose requests are small
# numbers. The highest of those, 2047, takes it down.
_NVIDIA_IOCTL_TYPES = (0x4600, 0x0000, 0x0700)

Rules = dict[str, bytes]


def _op(code: int, value: int, yes: int = 0, no: int = 0) -> bytes:
    return struct.pack("HBBI", code, yes, no, value)


def _fail(number: int) -> bytes:
    return _op(_RETURN, 0x00050000 | number)


_ALLOW = _op(_RETURN, 0x7FFF0000)
_ASK_SUPERVISOR = _op(_RETURN, 0x7FC00000)
_KILL = _op(_RETURN, 0x80000000)
_DENY, _ABSENT, _PRETEND = _fail(errno.EPERM), _fail(errno.ENOSYS), _fail(0)


def _when(
    argument: int, values: Iterable[int], then: bytes, otherwise: bytes, mask: int = 0xFFFFFFFF
) -> bytes:
    """Branch on the low 32 bits of an argument."""
    cases = b"".join(_op(_EQUAL, value, no=len(then) // 8) + then for value in values)
    return _op(_LOAD, 16 + 8 * argument) + _op(_AND, mask) + cases + otherwise


def _each(names: str, action: bytes) -> Rules:
    return dict.fromkeys(names.split(), action)


def _assemble(rules: Rules) -> bytes:
    if platform.machine() not in _ARCHITECTURES or sys.maxsize < 2**32:
        raise Unusable(f"it needs 64-bit Python on x86_64 or aarch64, not {platform.machine()}")
    column, architecture = _ARCHITECTURES[platform.machine()]
    numbers = {row[0]: row[column] for row in (entry.split(":") for entry in _TABLE.split())}
    program = _op(_LOAD, 4) + _op(_EQUAL, architecture, yes=1) + _KILL
    # This also shuts out the x32 calls, whose numbers have a high bit set.
    program += _op(_LOAD, 0) + _op(_ABOVE, _NEWEST_CALL, no=1) + _ABSENT
    for name, action in rules.items():
        if numbers[name] != "-":
            program += _op(_EQUAL, int(numbers[name]), no=len(action) // 8) + action
    return program + _ALLOW


def _common(gpu: bool) -> Rules:
    return {
        **_each("add_key request_key keyctl io_uring_setup bpf perf_event_open", _ABSENT),
        **_each("userfaultfd syslog clone3", _ABSENT),
        # These hold memory that is resident in no process, where the limit would miss it.
        **_each("memfd_secret shmget msgget semget", _ABSENT),
        # So does this, but CUDA does not start without it.
        "memfd_create": _ALLOW if gpu else _ABSENT,
        **_each("unshare setns", _DENY),
        "clone": _when(0, [0], _ALLOW, _DENY, mask=_NEW_USER_NAMESPACE),
        # It can fill a disk at once, and past the file size limit. libc falls back on writing.
        "fallocate": _fail(errno.EOPNOTSUPP),
    }


def bubblewrap_filter(*, gpu: bool) -> bytes:
    """Closes what namespaces leave shared, such as the keyring and VM sockets."""
    families = [socket.AF_UNIX, socket.AF_INET, socket.AF_INET6, _AF_NETLINK]
    return _assemble({**_common(gpu), "socket": _when(0, families, _ALLOW, _DENY)})


def landlock_filter(*, signals: bool, truncation: bool, unix_sockets: bool, gpu: bool) -> bytes:
    """Closes what Landlock leaves open. A flag says that this kernel's Landlock governs that."""
    rules = {**_common(gpu), **_metadata(), **_other_processes()}
    if unix_sockets:
        rules |= _each("socket socketpair", _when(0, [socket.AF_UNIX], _ALLOW, _DENY))
    else:
        # Half of a datagram pair can send to any named socket.
        stream = _when(1, [socket.SOCK_STREAM], _ALLOW, _DENY, mask=0xF)
        rules |= _each("socket connect bind", _DENY)
        rules["socketpair"] = _when(0, [socket.AF_UNIX], stream, _DENY)
        if gpu:
            # CUDA listens on such a socket. It still cannot connect to any.
            packets = _when(1, [socket.SOCK_SEQPACKET], _ALLOW, _DENY, mask=0xF)
            rules |= {"socket": _when(0, [socket.AF_UNIX], packets, _DENY), "bind": _ALLOW}
    if gpu:
        rules["ioctl"] = _when(1, _NVIDIA_IOCTL_TYPES, _ALLOW, rules["ioctl"], mask=0xFF00)
    if not signals:
        rules |= _each("kill tkill tgkill rt_sigqueueinfo rt_tgsigqueueinfo", _ASK_SUPERVISOR)
        rules |= _each("pidfd_open pidfd_send_signal", _ABSENT)
    if not truncation:
        unwritable = [os.O_TRUNC, os.O_TRUNC | 3]
        rules["open"] = _when(1, unwritable, _DENY, _ALLOW, mask=os.O_TRUNC | 3)
        rules["openat"] = _when(2, unwritable, _DENY, _ALLOW, mask=os.O_TRUNC | 3)
        rules |= {"truncate": _DENY, "openat2": _ABSENT}
    return _assemble(rules)


def _metadata() -> Rules:
    """A filter cannot see paths, so these do nothing anywhere. Failing would break shutil.copy."""
    return {
        **_each("chmod fchmod fchmodat chown fchown lchown fchownat", _PRETEND),
        **_each("utime utimes futimesat", _PRETEND),
        # Path.touch() creates its file only if setting "now" by name fails.
        "utimensat": _when(2, [0], _when(1, [0], _PRETEND, _DENY), _PRETEND),
        **_each("setxattr lsetxattr fsetxattr getxattr lgetxattr", _fail(errno.ENOTSUP)),
        **_each("removexattr lremovexattr fremovexattr", _fail(errno.ENOTSUP)),
        **_each("inotify_add_watch fanotify_init", _DENY),
        "ioctl": _when(1, _HARMLESS_IOCTLS, _ALLOW, _fail(errno.ENOTTY)),
    }


def _other_processes() -> Rules:
    itself = _when(0, [0], _ALLOW, _DENY)
    return {
        # Nothing leaves the process group, so one signal ends it all.
        **_each("setsid setpgid", _PRETEND),
        **_each("setpriority ioprio_set", _PRETEND),
        **_each("prlimit64 sched_setparam sched_setscheduler", itself),
        **_each("sched_setaffinity sched_setattr", itself),
        **_each("shmat shmctl semop semctl semtimedop msgsnd msgrcv msgctl", _ABSENT),
        **_each("mq_open mq_unlink", _ABSENT),
        "fcntl": _when(1, [_F_SETOWN, _F_SETOWN_EX, _F_SETLEASE], _DENY, _ALLOW),
    }
