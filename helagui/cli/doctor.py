from helagui.cli import options
from helagui.cli.terminal import answer

PACKAGES = ("helagui", "torch", "timm", "PySide6-Essentials", "pillow", "onnxruntime", "submitit")


def doctor(as_json: options.Json = False) -> None:
    """Say what is installed, and why a GPU is or is not used."""
    import platform
    from importlib import metadata

    from helagui.core.base import home
    from helagui.core.base.cache import cache_bytes
    from helagui.core.model.devices import describe_device, pick_device, why_no_gpu
    from helagui.gui.shell.system_check import display_problem

    values = {"python": platform.python_version(), "system": platform.platform()}
    for package in PACKAGES:
        try:
            values[package] = metadata.version(package)
        except metadata.PackageNotFoundError:
            values[package] = "not installed"
    values |= {
        "device": describe_device(pick_device()),
        "gpu": why_no_gpu() or "available",
        "window": display_problem() or "can open",
        "projects": str(home.projects_folder()),
        "cache": f"{home.cache_folder()} ({cache_bytes() / 2**30:.1f} GB)",
        "log": str(home.log_file()),
    }
    answer(as_json, values, "\n".join(f"{key:20}{value}" for key, value in values.items()))
