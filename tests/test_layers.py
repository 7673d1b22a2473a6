"""Imports run one way: a part of the package uses only those listed before it."""

import ast
from pathlib import Path

import speakerid

LAYERS = [
    *("settings", "errors", "sources", "results", "_support"),
    *("audio", "output", "corpus", "features", "learning"),
    *("background", "embedding", "classifiers", "decision"),
    *("store", "enrollment", "comparison", "recognizer"),
    *("timeline", "evaluation", "cluster", "cli", "__main__", "__init__"),
]
EXCEPTIONS = [
    # Training enrolls and scores with the model that it makes, in order to calibrate it.
    ("background.training", ("embedding", "classifiers", "decision", "enrollment")),
]
PACKAGE = Path(speakerid.__file__).parent


def imports():
    """Pairs of a module and a dotted name that it imports, within functions too, both without "speakerid."."""
    for path in sorted(PACKAGE.rglob("*.py")):
        module = ".".join(path.relative_to(PACKAGE).with_suffix("").parts)
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                assert not getattr(node, "level", 0), f"{module} has a relative import"
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                names = (prefix + alias.name for alias in node.names)
                yield from ((module, name.partition(".")[2]) for name in names if name.startswith("speakerid."))


def height(name):
    return LAYERS.index(name.partition(".")[0])


def test_every_part_has_a_layer():
    assert {path.relative_to(PACKAGE).parts[0].removesuffix(".py") for path in PACKAGE.rglob("*.py")} == set(LAYERS)


def test_imports_run_one_way():
    upward = [
        (module, name)
        for module, name in imports()
        if height(name) > height(module)
        and not any(module.startswith(user) and name.startswith(used) for user, used in EXCEPTIONS)
    ]
    assert upward == []
