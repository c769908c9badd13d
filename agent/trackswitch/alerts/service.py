"""One Apprise URL. Apprise's own logs and errors may quote it, so only fixed phrases leave this file."""

import logging
import re
import warnings

from apprise import Apprise, AppriseAsset, NotifyFormat, NotifyType
from apprise.attachment.memory import AttachMemory

from trackswitch.alerts.notice import Notice
from trackswitch.config.destinations import Destination
from trackswitch.errors import TrackswitchError

TYPES = {"raised": NotifyType.FAILURE, "cleared": NotifyType.SUCCESS, "seen": NotifyType.WARNING}

for _library in ("apprise", "urllib3", "oauthlib", "requests_oauthlib"):
    logging.getLogger(_library).propagate = False
    logging.getLogger(_library).addHandler(logging.NullHandler())
warnings.filterwarnings("ignore", module="urllib3")  # where the URL says verify=no, it would name the host each time


class Service:
    def __init__(self, destination: Destination) -> None:
        # With a time limit of its own, Apprise would send from a pool of threads that slow services could fill.
        asset = AppriseAsset(
            app_id="trackswitch", app_desc="trackswitch", image_url_mask="", image_url_logo="", async_mode=False,
            service_timeout=0,
        )  # fmt: skip
        try:
            plugin = Apprise.instantiate(destination.url, asset)
        except Exception:
            plugin = None
        if plugin is None and destination.url.startswith(("http://", "https://")):
            raise TrackswitchError(
                f"the url of the destination {destination.name!r} names no service: "
                "for a webhook, write json:// in place of http://, or jsons:// in place of https://"
            )
        if plugin is None:
            raise TrackswitchError(
                f"Apprise cannot use the url of the destination {destination.name!r}: "
                "compare it with Apprise's page for that service, which also names any package that it needs"
            )
        self._apprise, self._takes_pictures = Apprise(plugin, asset), plugin.attachment_support

    def send(self, notice: Notice) -> str | None:
        """Why it failed, if it did. It blocks for as long as the service takes."""
        picture = None
        if notice.picture and self._takes_pictures:
            picture = AttachMemory(notice.picture, f"{notice.camera}.jpg", "image/jpeg")
        try:
            with self._apprise.notify(
                notice.body, notice.title, TYPES[notice.kind], NotifyFormat.TEXT, attach=picture
            ) as result:
                if result:
                    return None
                said = " ".join(entry.message for entry in result.logs())
        except Exception:
            said = ""
        if status := re.search(r"error=([1-5]\d\d)\b", said):
            return f"it answered with HTTP status {status[1]}"
        if re.search(r"connection (error|failure)", said, re.IGNORECASE):
            return "it could not be reached, or did not let us in"
        return "it did not take the message"
