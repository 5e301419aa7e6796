"""Prints the public names of the packages in a directory, one to a line.

A line starts with "imported " if its module has the name only by an import, and does not list it in __all__.
"""

import ast
import importlib
import inspect
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

PACKAGES = ("heliostat", "python_apiserver_client", "python_client")


def is_ours(value: object) -> bool:
    return getattr(value, "__module__", "").split(".")[0] in PACKAGES


def parameters(name: str, function: Callable[..., Any]) -> Iterator[str]:
    for position, parameter in enumerate(inspect.signature(function).parameters.values()):
        if parameter.name in ("self", "cls"):
            continue
        if parameter.kind is parameter.VAR_POSITIONAL:
            yield f"{name}(*args)"
            continue
        if parameter.kind is parameter.VAR_KEYWORD:
            yield f"{name}(**kwargs)"
            continue

        yield f"{name}({parameter.name})"
        if parameter.kind is not parameter.KEYWORD_ONLY:
            yield f"{name}({parameter.name}) is at position {position}"
        if parameter.default is not parameter.empty:
            yield f"{name}({parameter.name}) is optional"


def attributes_set_on_self(cls: type) -> Iterator[str]:
    for node in ast.walk(ast.parse(inspect.getsource(cls))):
        if not isinstance(node, ast.Attribute) or not isinstance(node.ctx, ast.Store):
            continue
        if isinstance(node.value, ast.Name) and node.value.id == "self":
            yield node.attr


def members(name: str, cls: type) -> Iterator[str]:
    for base in cls.__mro__[1:]:
        if issubclass(base, Exception):
            yield f"{name} is caught as {base.__name__}"

    for base in filter(is_ours, cls.__mro__):
        for member in [*vars(base), *attributes_set_on_self(base)]:
            if member.startswith("_") and member != "__init__":
                continue
            yield f"{name}.{member}"
            value = getattr(cls, member, None)
            if inspect.isfunction(value) or inspect.ismethod(value):
                yield from parameters(f"{name}.{member}", value)


def describe(name: str, value: object) -> Iterator[str]:
    yield name
    if inspect.isclass(value) and is_ours(value):
        yield from members(name, value)
    elif inspect.isfunction(value) and is_ours(value):
        yield from parameters(name, value)


def imported_by(module: ModuleType, source: str) -> set[str]:
    names = set()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, (ast.Import, ast.ImportFrom)):
            names |= {(alias.asname or alias.name).split(".")[0] for alias in node.names}
    return names - set(getattr(module, "__all__", ()))


def main(directory: Path) -> None:
    sys.path.insert(0, str(directory))
    for path in sorted(directory.rglob("*.py")):
        parts = [part for part in path.relative_to(directory).with_suffix("").parts if part != "__init__"]
        if any(part.startswith("_") for part in parts):
            continue
        module = importlib.import_module(".".join(parts))
        imported = imported_by(module, path.read_text())

        print(module.__name__)
        for name, value in list(vars(module).items()):
            if name.startswith("_") or inspect.ismodule(value):
                continue
            prefix = "imported " if name in imported else ""
            for line in describe(f"{module.__name__}.{name}", value):
                print(prefix + line)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
