"""Files shipped with the program."""

from pathlib import Path


def resource(*parts: str) -> Path:
    """A file of `resources/`: inside the package once installed, beside it in a checkout."""
    package = Path(__file__).parent.parent
    beside = package.parent / "resources"
    in_checkout = (package.parent / "pyproject.toml").is_file() and beside.is_dir()
    return (beside if in_checkout else package / "resources").joinpath(*parts)
