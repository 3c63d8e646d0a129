import importlib.util
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import pytest


@pytest.fixture
def start(tmp_path, monkeypatch):
    """start.py in a folder of its own, noting the modules that it would run."""
    for name in "start.py", "pyproject.toml", "fairlearnkit_startup.py":
        shutil.copy(Path(__file__).parents[1] / name, tmp_path)
    spec = importlib.util.spec_from_file_location("start", tmp_path / "start.py")
    script = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(script)
    monkeypatch.setattr(script.os, "environ", {})
    monkeypatch.setattr(script.signal, "signal", lambda *_: None)
    monkeypatch.setattr(script.subprocess, "Popen", lambda *_, **__: None)
    monkeypatch.setattr(script, "venv_works", script.VENV.exists)

    def start(*arguments, failing=None):
        ran = []

        def call(command, **_):
            ran.append("newer pip" if command[-1] == "pip" else command[2])
            script.VENV.mkdir(exist_ok=True)
            return int(ran[-1] == failing)

        monkeypatch.setattr(script.subprocess, "call", call)
        script.main(list(arguments))
        return ran

    return start


def test_it_installs_only_when_the_install_is_missing_or_stale(start, tmp_path):
    assert start() == ["venv", "newer pip", "pip", "fairlearnkit.cli"]
    assert start() == ["fairlearnkit.cli"]
    assert start("test") == ["newer pip", "pip", "ruff", "ruff", "mypy", "pytest"]
    assert start() == ["fairlearnkit.cli"]
    (tmp_path / "pyproject.toml").write_text("new requirements")
    assert start() == ["newer pip", "pip", "fairlearnkit.cli"]


def test_the_web_edition_installs_its_own_extra_once(start):
    start()
    assert start("site", "11") == ["newer pip", "pip", "website"]
    assert start("site") == ["website"] and start() == ["fairlearnkit.cli"]
    assert start("test")[:2] == ["newer pip", "pip"] and start("site") == ["website"]


def test_windows_on_arm_is_told_which_python_to_install(start, monkeypatch):
    monkeypatch.setattr("sysconfig.get_platform", lambda: "win-arm64")
    with pytest.raises(SystemExit, match="(?s)cvxpy.*x64 Python"):
        start(failing="pip")


def test_a_failed_install_is_tried_again(start):
    with pytest.raises(
        SystemExit, match="(?s)install failed.*no wheel for Python.*python3.13 start.py"
    ):
        start(failing="pip")
    assert start() == ["newer pip", "pip", "fairlearnkit.cli"]


def test_an_index_without_a_newer_pip_stops_nothing(start):
    assert start(failing="newer pip")[-2:] == ["pip", "fairlearnkit.cli"]


@pytest.mark.parametrize("tool", ["ruff", "mypy", "pytest"])
def test_any_failing_tool_fails_the_test_command(start, tool):
    with pytest.raises(SystemExit, match="1"):
        start("test", failing=tool)


def test_a_second_start_waits_for_the_first_ones_install(start, tmp_path):
    other = sqlite3.connect(tmp_path / ".venv.lock", check_same_thread=False)
    other.execute("BEGIN EXCLUSIVE")
    with ThreadPoolExecutor() as pool:
        second = pool.submit(start)
        assert not wait([second], timeout=0.3).done
        other.close()
        assert second.result() == ["venv", "newer pip", "pip", "fairlearnkit.cli"]
