"""Makes Python load from the bench what an environment outside the project would load from the user's worktree."""

import importlib.machinery
import importlib.util
import os
import sys

HERE = os.path.dirname(os.path.abspath(__file__))
WORKTREE, BENCH = os.environ.get("COUNTERSIGN_WORKTREE"), os.environ.get("COUNTERSIGN_BENCH")


def on_bench(path):
    real = os.path.realpath(path)
    return BENCH + real[len(WORKTREE) :] if (real + os.sep).startswith(WORKTREE + os.sep) else path


class Redirect:
    """Stands before a finder that an editable install has added, which knows its modules by their paths."""

    def __init__(self, finder):
        self.finder = finder

    def __getattr__(self, name):
        return getattr(self.finder, name)

    def find_spec(self, name, path=None, target=None):
        spec = self.finder.find_spec(name, path, target)
        if spec is None or not spec.has_location or on_bench(spec.origin) == spec.origin:
            return spec
        file = on_bench(spec.origin)
        return importlib.util.spec_from_file_location(name, file) if os.path.exists(file) else None


def is_editable(finder):
    return "editable" in getattr(finder, "__module__", "")


if WORKTREE and BENCH:
    sys.path[:] = [on_bench(entry) if os.path.isabs(entry) else entry for entry in sys.path]
    sys.meta_path[:] = [Redirect(finder) if is_editable(finder) else finder for finder in sys.meta_path]

# This file hides any other of its name.
hidden = importlib.machinery.PathFinder.find_spec("sitecustomize", [entry for entry in sys.path if entry != HERE])
if hidden and hidden.loader:
    hidden.loader.exec_module(importlib.util.module_from_spec(hidden))
