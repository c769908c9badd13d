"""The `host` message: what the box runs, and how it fares."""

import time
from collections.abc import Iterable
from importlib.metadata import version
from zoneinfo import ZoneInfo

from trackswitch.daemon.camera import Camera
from trackswitch.messages import Host


class HostReport:
    def __init__(self) -> None:
        self.config: str | None = None
        self.reload: str | None = None
        self.history: str | None = None
        self._version, self._cpu = version("trackswitch"), (time.monotonic(), time.process_time())

    def message(self, cameras: Iterable[Camera], timezone: ZoneInfo | None) -> Host:
        (then, used), self._cpu = self._cpu, (time.monotonic(), time.process_time())
        models: dict[str, str] = {}
        for camera in cameras:
            for model, digest in camera.analyser.pipeline.models.items():
                models[model if models.get(model, digest) == digest else f"{camera.name}/{model}"] = digest
        load = round((self._cpu[1] - used) / (self._cpu[0] - then), 3)
        return Host(
            version=self._version,
            models=models,
            config=self.config,
            reload=self.reload,
            load=load,
            history=self.history,
            timezone=timezone.key if timezone else None,
        )
