from typing import Annotated

from cyclopts import Parameter

from trackswitch.cli.progress import fetch_with_progress
from trackswitch.errors import TrackswitchError
from trackswitch_models.catalogue import CHOICES, NAMED, SYSTEM_FOLDER, cache_folder, published


def command(*names: Annotated[str, Parameter(name="NAME")], system: bool = False) -> None:
    """List the named detectors, or fetch some and print their files. Those can be copied to a box with no network.

    Parameters
    ----------
    names
        yolox-nano, yolox-tiny, yolox-s or hf://OWNER/REPOSITORY/FILE.
    system
        Keep them with the installation, for every user, and not in this user's cache.
    """
    for name in names:
        if not published(name):
            raise TrackswitchError(f"there is no detector named {name!r}: choose {CHOICES}")
    for model in filter(None, map(published, names)):
        print(fetch_with_progress(model, SYSTEM_FOLDER if system else None))
    if not names:
        _list()


def _list() -> None:
    from trackswitch_models.download import cached

    for model in NAMED.values():
        print(f"{model.name:12}{(model.size or 0) / 1e6:5.1f} MB  {model.about:32}{cached(model) or 'not fetched'}")
    for folder in (cache_folder(), SYSTEM_FOLDER):
        for path in sorted(folder.glob("hf/*/*/*/**/*.onnx")):
            _, owner, repository, revision, *file = path.relative_to(folder).parts
            pin = "" if revision == "main" else f"@{revision}"
            print(f"hf://{owner}/{repository}{pin}/{'/'.join(file)}  {path.stat().st_size / 1e6:.1f} MB  {path}")
    print(f"\nThe cache is {cache_folder()}")
