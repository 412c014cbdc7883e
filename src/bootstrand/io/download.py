"""Fetches an input by address and checksum."""

from pathlib import Path

from bootstrand.errors import InputError


def download(url: str, sha256: str, path: Path) -> None:
    """The file appears at `path` only once it is whole and its checksum matches."""
    import pooch

    pooch.get_logger().setLevel("WARNING")
    try:
        pooch.retrieve(url, f"sha256:{sha256}", fname=path.name, path=path.parent)
    except ValueError as error:
        raise InputError(f"{url} is not the file that the config expects. {error}") from None
    except OSError as error:
        raise InputError(
            f"Could not download {url} ({type(error).__name__}: {error}). "
            f"Fetch it yourself and save it as {path}."
        ) from None
