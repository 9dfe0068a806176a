"""Runs a command, and signals itself on reaching a function: dying.py SIGNAL module:Class.function CALL ARGUMENTS..."""

import itertools
import os
import pkgutil
import signal
import sys

import psutil

from arimaflow.flows.cli import main

name, target, fatal_call, *arguments = sys.argv[1:]
owner_name, _, attribute = target.rpartition(".")
owner, calls = pkgutil.resolve_name(owner_name), itertools.count(1)
original = getattr(owner, attribute)


def trap(*positional, **keywords):
    if next(calls) == int(fatal_call):
        print(*(child.pid for child in psutil.Process().children(recursive=True)), flush=True)
        os.kill(os.getpid(), getattr(signal, name))
    return original(*positional, **keywords)


signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell's background jobs inherit it ignored
setattr(owner, attribute, trap)
sys.argv[1:] = arguments
main()
