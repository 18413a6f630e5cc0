"""The scenarios that come with the package."""

from pathlib import Path


def shipped() -> dict[str, Path]:
    """They are inside the package once it is installed, and beside it in a checkout."""
    package = Path(__file__).resolve().parents[1]
    folder = package / "config" if (package / "config").is_dir() else package.parent / "config"
    return {path.stem: path for path in sorted(folder.glob("*.yaml"))}
