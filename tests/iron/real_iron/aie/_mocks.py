"""Serves the modules that only a build of mlir-aie has."""

from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec

from . import _operations

COMPILED = ("aie.ir", "aie.dialects", "aie.extras", "aie._mlir_libs", "aie.passmanager")
GENERATED = ("aie.utils.configure", "aie.utils.trace.events")


class Unused(type):
    """A name that IRON imports, and that no design needs: it may be named, but never called."""

    def __getattr__(cls, name):
        if name.startswith("__"):
            raise AttributeError(name)
        return Unused(f"{cls.__name__}.{name}", (), {})

    def __iter__(cls):
        return iter(())

    def __call__(cls, *arguments, **options):
        if len(arguments) == 1 and callable(arguments[0]):
            return arguments[0]  # a decorator, at import
        raise NotImplementedError(f"the design reaches {cls.__name__}, which has no mock")


class Bindings(MetaPathFinder, Loader):
    def find_spec(self, name, path, target=None):
        if any(name == root or name.startswith(root + ".") for root in COMPILED + GENERATED):
            return ModuleSpec(name, self, is_package=True)
        return None

    def exec_module(self, module):
        def member(name):
            if name.startswith("__"):
                raise AttributeError(name)
            return getattr(_operations, name, None) or Unused(name, (), {})

        module.__getattr__ = member
