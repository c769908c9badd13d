from pathlib import Path

from trackswitch.config.keys import Role, make_key


def command(folder: Path, /, *, daemon: tuple[str, ...] = (), client: tuple[str, ...] = ()) -> None:
    """Make CURVE keys: one pair for a daemon and one for a client, or those named. No key is ever replaced.

    Parameters
    ----------
    folder
        Keys go in its daemons/ and clients/ folders.
    daemon
        Make a key for a box of this name. May be repeated.
    client
        Make a key for a subscriber of this name. May be repeated.
    """
    if not daemon and not client:
        daemon, client = ("daemon",), ("client",)
    wanted: dict[Role, tuple[str, ...]] = {"daemons": daemon, "clients": client}
    for role, names in wanted.items():
        for name in names:
            print("made" if make_key(folder, role, name) else "kept", folder / role / f"{name}.key")
