#!/usr/bin/python3
"""Calls Python functions in a worker, through ctypes.

Usage: invoke.py [PATH-OF-LIBSTINT]. The worker is this script, started again by the same Python.
"""
import os
import sys
from ctypes import (CDLL, CFUNCTYPE, Structure, byref, c_bool, c_char_p, c_int, c_int64, c_size_t,
                    c_uint32, c_uint64, c_void_p, memmove, sizeof, string_at)
from ctypes import POINTER as Pointer
from typing import Callable

LIBRARY = os.path.abspath(sys.argv[1]) if len(sys.argv) > 1 else "libstint.so.0"
WORKER_COMMAND = 1

stint = CDLL(LIBRARY)
stint.stint_last_error.restype = stint.stint_verdict_name.restype = c_char_p
stint.stint_call_input.restype = stint.stint_call_output.restype = c_void_p
Function = CFUNCTYPE(c_int, c_void_p, c_void_p)
callbacks: list[object] = []  # ctypes frees one that nothing refers to


class Options(Structure):
    _fields_ = [("size", c_size_t), ("kind", c_int), ("command", Pointer(c_char_p)),
                ("workers", c_uint32), ("no_spare", c_bool)]


class Result(Structure):
    _fields_ = [("size", c_size_t), ("verdict", c_int), ("data", c_void_p), ("data_size", c_size_t),
                ("message", c_char_p), ("exit_code", c_int), ("signal", c_int),
                ("wall_ns", c_int64), ("function_ns", c_int64), ("stated_ns", c_int64),
                ("cpu_ns", c_int64), ("sched", c_int64 * 12), ("storage", c_void_p)]


def check(status: int) -> None:
    if status < 0:
        raise OSError(-status, stint.stint_last_error().decode())


def register(function: Callable[[bytes], bytes]) -> None:
    def callback(address: int, _: int) -> int:
        call, size = c_void_p(address), c_size_t()
        try:
            output = function(string_at(stint.stint_call_input(call, byref(size)), size.value))
        except Exception as error:
            return stint.stint_call_fail(call, b"%s", repr(error).encode())
        room = stint.stint_call_output(call, c_size_t(len(output)))
        if room:
            memmove(room, output, len(output))
        return 0

    callbacks.append(Function(callback))
    check(stint.stint_register(function.__name__.encode(), callbacks[-1], None, None))


class Invoker:
    """Workers that run a script. It is the program, by its #! line, so the box shows it."""

    def __init__(self, script: str) -> None:
        command = (c_char_p * 3)(os.fsencode(os.path.abspath(script)), os.fsencode(LIBRARY), None)
        if len(sys.argv) == 1:
            command[1] = None
        self.supervisor, self.invoker = c_void_p(), c_void_p()
        options = Options(sizeof(Options), WORKER_COMMAND, command)
        check(stint.stint_open(None, byref(self.supervisor)))
        check(stint.stint_invoker_new_with(self.supervisor, None, byref(options), byref(self.invoker)))

    def call(self, name: str, data: bytes, seconds: float) -> tuple[str, bytes]:
        """Gives the verdict, and the output or else the message."""
        result = Result(sizeof(Result))
        check(stint.stint_invoke(self.invoker, name.encode(), data, c_size_t(len(data)),
                                 c_uint64(int(seconds * 1e9)), byref(result)))
        answer = result.message or string_at(result.data, result.data_size)
        verdict = stint.stint_verdict_name(result.verdict).decode()
        stint.stint_result_release(byref(result))
        return verdict, answer

    def close(self) -> None:
        stint.stint_invoker_free(self.invoker)
        stint.stint_close(self.supervisor)


def twice(number: bytes) -> bytes:
    return b"%d" % (2 * int(number))


def hang(_: bytes) -> bytes:
    while True:
        pass


def main() -> None:
    register(twice)
    register(hang)
    stint.stint_worker_main(0, None)  # returns at once unless this process is a worker

    invoker = Invoker(__file__)
    for name, data in ("twice", b"21"), ("hang", b""), ("twice", b"x"), ("twice", b"4"):
        verdict, answer = invoker.call(name, data, 0.5)
        print(f"{name}: {verdict}: {answer.decode()}")
    invoker.close()


if __name__ == "__main__":
    main()
