"""What users install: a wheel that is built from the source distribution, and package.xml."""

import ast
import os
import re
import shutil
import subprocess
import sys
import zipfile
from importlib.metadata import Distribution
from xml.etree import ElementTree

import pytest

BUILD = """
import os, shutil
from setuptools import build_meta
name = build_meta.build_sdist(".")
shutil.unpack_archive(name)
os.chdir(name.removesuffix(".tar.gz"))
build_meta.build_wheel("..")
"""
FOLDERS = "rl_control", "config", "launch", "resource", "benchmarks", "examples"
MODULES = {"pillow": "PIL", "ruamel.yaml": "ruamel"}
THROUGH_OPTUNA = {"greenlet"}


@pytest.fixture(scope="module")
def wheel(root, tmp_path_factory):
    """Unpacked. It is built from a copy, where no earlier build can have left anything."""
    source, unpacked = tmp_path_factory.mktemp("source"), tmp_path_factory.mktemp("wheel")
    for path in root.iterdir():
        if path.name in FOLDERS:
            shutil.copytree(path, source / path.name, ignore=shutil.ignore_patterns("__pycache__", ".*", "runs"))
        elif path.is_file():
            shutil.copy(path, source)
    built = subprocess.run([sys.executable, "-c", BUILD], cwd=source, capture_output=True, text=True)
    assert built.returncode == 0, built.stderr
    with zipfile.ZipFile(next(source.glob("*.whl"))) as archive:
        archive.extractall(unpacked)
    return unpacked


@pytest.fixture(scope="module")
def distribution(wheel):
    return Distribution.at(next(wheel.glob("*.dist-info")))


@pytest.fixture(scope="module")
def manifest(root):
    return ElementTree.parse(root / "package.xml").getroot()


def files(folder):
    found = (path for path in folder.rglob("[!.]*") if path.is_file() and "__pycache__" not in path.parts)
    return {path.relative_to(folder).as_posix() for path in found}


def imported(paths):
    """The libraries that these files import."""
    nodes = [node for path in paths for node in ast.walk(ast.parse(path.read_bytes()))]
    names = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    names += [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    return {name.partition(".")[0] for name in names} - {"rl_control", *sys.stdlib_module_names}


def declared(distribution, extra=None):
    """The modules of the requirements that are in `extra`, or in none."""
    lines = [line for line in distribution.requires if (f'"{extra}"' in line if extra else "extra ==" not in line)]
    names = [re.match(r"[\w.-]+", line)[0] for line in lines]
    return {MODULES.get(name, name.replace("-", "_")) for name in names}


def test_the_wheel_holds_the_whole_package_and_nothing_else(root, wheel):
    assert files(wheel / "rl_control") == files(root / "rl_control") | {f"config/{x}" for x in files(root / "config")}
    assert sorted(path.suffix or path.name for path in wheel.iterdir()) == [".data", ".dist-info", "rl_control"]


def test_the_wheel_holds_what_ros2_looks_for(root, wheel):
    assert files(next(wheel.glob("*.data")) / "data" / "share") == {
        "ament_index/resource_index/packages/rl_control",
        "rl_control/package.xml",
        *(f"rl_control/{folder}/{name}" for folder in ("launch", "config") for name in files(root / folder)),
    }


def test_the_installed_command_finds_its_scenarios(wheel, distribution, tmp_path):
    (command,) = distribution.entry_points.select(group="console_scripts", name="rl-control")
    script = f"import {command.module} as m; print(m.__file__); raise SystemExit(m.{command.attr}())"
    output = subprocess.check_output(
        [sys.executable, "-c", script, "list"], cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(wheel)}, text=True
    )
    assert output.startswith(str(wheel))
    assert "quadrotor_damage" in output


def test_package_xml_agrees_with_setup_py(distribution, manifest):
    fields = {"name": "Name", "version": "Version", "description": "Summary", "license": "License"}
    assert {tag: manifest.findtext(tag) for tag in fields} == {
        tag: distribution.metadata[field] for tag, field in fields.items()
    }


def test_colcon_test_will_choose_pytest(distribution):
    assert "pytest" in declared(distribution, "test")


def test_every_import_is_declared_and_every_requirement_is_imported(root, distribution, manifest):
    """Only `ros` may import ROS's packages, and only `tuning` those of its extra."""
    used = {part.name: imported(part.rglob("*.py")) for part in (root / "rl_control").iterdir() if part.is_dir()}
    required, tune = declared(distribution), declared(distribution, "tune") - THROUGH_OPTUNA
    ros = {tag.text for tag in manifest.iter("exec_depend")} - {"ros2launch", "ros2run"}
    assert {name: extra for name, found in used.items() if (extra := found - required)} == {"ros": ros, "tuning": tune}
    assert required <= set().union(*used.values())
