"""No client's source files depend on each other in a circle, even for types alone.

Go is not here because its compiler refuses such imports.
"""

import ast
import graphlib
import os
import re

import pytest
from harness import ROOT

CLIENTS = ROOT / "clients"


def cpp():
    for path in CLIENTS.glob("*/*.h"):
        yield str(path.relative_to(ROOT)), re.findall(r'#include "(clients/.*)"', path.read_text())


def java():
    """Classes of one package need no imports, so this looks for their names in the code."""
    paths = [
        *CLIENTS.glob("java/src/main/**/*.java"),
        *CLIENTS.glob("java/src/generated/**/*.java"),
    ]
    classes = {path.stem for path in paths}
    for path in paths:
        code = re.sub(r'(?s:/\*.*?\*/)|//.*|"(?:\\.|[^"\\])*"', "", path.read_text())
        used = classes.intersection(re.findall(r"\w+", code)) - {path.stem}
        # Client.builder() and ClientBuilder.build() are Java's usual way to make an object.
        yield path.stem, used - {f"{path.stem}Builder"}


def python():
    """Imports inside functions and under TYPE_CHECKING count too."""
    for path in CLIENTS.glob("python/src/quern/*.py"):
        used = []
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                used += [alias.name for alias in node.names]
            elif isinstance(node, ast.ImportFrom):
                assert node.level == 0, f"{path} has a relative import"
                used += [node.module, *(f"{node.module}.{alias.name}" for alias in node.names)]
        yield f"quern.{path.stem}", used


def typescript():
    for path in CLIENTS.glob("typescript/src/**/*.ts"):
        names = re.findall(r'(?:from |import |import\()"(\..*?)\.js"', path.read_text())
        yield str(path), [os.path.normpath(path.parent / f"{name}.ts") for name in names]


@pytest.mark.parametrize("dependencies", [cpp, java, python, typescript])
def test_there_is_no_cycle(dependencies):
    graph = dict(dependencies())
    assert any(name in graph for used in graph.values() for name in used)
    graphlib.TopologicalSorter(graph).prepare()  # Raises an error that names the cycle.
