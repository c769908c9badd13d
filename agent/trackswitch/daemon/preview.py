"""Small JPEGs of a camera, made only while someone looks."""

import cv2

from trackswitch.config.reading import Reading
from trackswitch.messages.status import Preview
from trackswitch.picture.frame import Frame
from trackswitch.transport.publisher import Publisher

JPEG_QUALITY = 70


class Previewer:
    def __init__(self, camera: str, reading: Reading, publisher: Publisher) -> None:
        self._camera, self._reading, self._publisher = camera, reading, publisher
        self._due = 0.0

    def offer(self, frame: Frame) -> None:
        if not self._reading.preview_fps or frame.pts < self._due or not self._publisher.wants_preview(self._camera):
            return
        self._due = frame.pts + 1 / self._reading.preview_fps - 0.001
        across, down = frame.display_size
        width = min(across, self._reading.preview_width)
        image = frame.to_bgr((width, max(round(down * width / across), 1)))
        jpeg = cv2.imencode(".jpg", image, (cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY))[1].tobytes()
        header = Preview(frame=frame.number, pts=frame.pts, width=frame.width, height=frame.height, time=frame.time)
        self._publisher.send_preview(self._camera, header, jpeg)
