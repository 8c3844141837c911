"""Make .venv, install helagui in it, and run it. It needs only Python 3.11 or newer.

python3 packaging/run.py [ARGUMENTS]     the window, or any helagui command
python3 packaging/run.py test [OPTIONS]  the tests
python3 packaging/run.py install         everything that the tests need, and nothing run
python3 packaging/run.py desktop         an entry in Linux's application menu
"""

import hashlib
import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path
from typing import TextIO

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
QT_CHECK = (
    "import sys; from helagui.gui.shell.system_check import missing_libraries; "
    "sys.exit(missing_libraries(x11=False) or None)"
)


def call(*command: "str | Path", cwd: "Path | None" = None, output: "TextIO | None" = None) -> None:
    try:
        code = subprocess.call(list(map(str, command)), cwd=cwd, stdout=output)
    except KeyboardInterrupt:
        code = 130
    if code:
        sys.exit(code)


def install(extras: str) -> None:
    """Once, and again whenever pyproject.toml changes."""
    wanted = hashlib.sha256((ROOT / "pyproject.toml").read_bytes()).hexdigest()
    stamp = VENV / f"installed{extras}"
    if stamp.exists() and stamp.read_text() == wanted:
        return
    if not shutil.which("pip", path=PYTHON.parent):
        call(sys.executable, "-m", "venv", VENV)
    print("Installing into .venv. The first time takes a few minutes.", file=sys.stderr)
    call(PYTHON, "-m", "pip", "install", "--editable", f".{extras}", cwd=ROOT, output=sys.stderr)
    stamp.write_text(wanted)


def add_desktop_entry() -> None:
    folder = Path(os.environ.get("XDG_DATA_HOME", Path.home() / ".local/share")) / "applications"
    entry = (ROOT / "packaging/helagui.desktop").read_text()
    entry = entry.replace("Exec=helagui", f'Exec="{PYTHON.with_name("helagui")}"')
    entry = entry.replace("Icon=helagui", f"Icon={ROOT / 'resources/icon.svg'}")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "helagui.desktop").write_text(entry)
    print(f"Wrote {folder / 'helagui.desktop'}")


def main(arguments: "list[str]") -> None:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("helagui needs Python 3.11 or newer.")
    if (sys.platform, platform.machine()) == ("darwin", "x86_64"):
        sys.exit(
            "helagui needs torch 2.11 or newer, which has no build for Intel Macs. On Apple "
            "silicon, use an arm64 build of Python."
        )
    task = arguments[0] if arguments else ""
    install("[dev]" if task in ("test", "install") else "")
    if task == "test":
        call(PYTHON, "-c", QT_CHECK)
        call(PYTHON, "-m", "pytest", "-n", "2", *arguments[1:], cwd=ROOT)
    elif task == "desktop":
        add_desktop_entry()
    elif task != "install":
        command = [str(PYTHON), "-P", "-m", "helagui", *arguments]
        if os.name == "posix":  # So that Ctrl+C reaches helagui alone, which handles it.
            os.execv(PYTHON, command)
        call(*command)


if __name__ == "__main__":
    main(sys.argv[1:])
