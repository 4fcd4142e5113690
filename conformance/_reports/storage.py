"""Reading and writing results.json."""

from collections.abc import Iterable
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from conformance._data.errors import UsageError
from conformance._data.files import write_report
from conformance._data.results import FORMAT, Results

FILE_NAME = "results.json"
_LIBRARIES_WHERE_NOT_RECORDED = {"numba": "numba", "jax": "jax", "mlx": "mlx", "pytorch": "torch"}


class _Header(Struct):
    format: int


def read(location: Path) -> Results:
    path = location / FILE_NAME if location.is_dir() else location
    try:
        text = path.read_text(encoding="utf-8-sig")
        if (version := msgspec.json.decode(text, type=_Header).format) > FORMAT:
            raise UsageError(f"{path}: format {version} is newer than this release reads ({FORMAT}); upgrade")
        if version < 1:
            raise UsageError(f"{path}: not a results file: there is no format {version}")
        return _as_of_today(msgspec.json.decode(text, type=Results))
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from error
    except msgspec.ValidationError as error:
        raise UsageError(f"{path}: not a results file: {error}") from error
    except RecursionError:
        raise UsageError(f"{path}: not a results file: it is nested too deeply") from None
    except (msgspec.DecodeError, UnicodeError) as error:
        raise UsageError(f"{path}: truncated or not JSON: {error}") from error


def _as_of_today(results: Results) -> Results:
    """With what an earlier release of format 1 did not store."""
    libraries = results.environment.libraries or _LIBRARIES_WHERE_NOT_RECORDED
    return replace(results, environment=replace(results.environment, libraries=libraries))


def read_all(locations: Iterable[Path]) -> list[Results]:
    """A folder that is not a run itself stands for the runs below it, such as a run's shards."""
    return [
        read(path)
        for location in locations
        for path in (not (location / FILE_NAME).exists() and sorted(location.glob(f"*/**/{FILE_NAME}")))
        or [location]
    ]


def write(results: Results, folder: Path) -> None:
    write_report(folder / FILE_NAME, msgspec.json.encode(results))


def schema() -> dict[str, object]:
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **msgspec.json.schema(Results)}
