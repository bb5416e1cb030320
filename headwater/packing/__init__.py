"""Make a game into a folder that runs with no Python, by way of PyInstaller."""

from pathlib import Path


def hook_folders() -> list[str]:
    """Return the folders of Headwater's hooks. PyInstaller calls this through an entry point."""
    return [str(Path(__file__).with_name("hooks"))]
