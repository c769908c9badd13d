"""Verifying a camera's certificate, and saying why one was refused."""

import contextlib
import socket
import ssl
from pathlib import Path
from urllib.parse import urlsplit

from trackswitch.config.reading import Reading

PORTS = {"https": 443, "rtsps": 322, "rtmps": 443}
BUNDLES = ("/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem")
"""Where Debian, Red Hat and SUSE keep the system's authorities."""


def tls_options(reading: Reading) -> dict[str, str | int]:
    """For FFmpeg. PyAV's wheel looks for the system's authorities where its build machine had them, so it is told."""
    if not reading.tls_verify:
        return {"tls_verify": 0}
    bundles = filter(None, (ssl.get_default_verify_paths().cafile, *BUNDLES))
    ca_file = reading.ca_file or next((path for path in bundles if Path(path).is_file()), None)
    return {"tls_verify": 1, "ca_file": ca_file} if ca_file else {"tls_verify": 1}


def certificate_fault(url: str, reading: Reading) -> str | None:
    """What is wrong with the certificate at `url`. FFmpeg gives only an I/O error, so this shakes hands again."""
    parts, options = urlsplit(url), tls_options(reading) | reading.ffmpeg
    if parts.scheme not in PORTS or not reading.tls_verify:
        return None
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    with contextlib.suppress(OSError, ValueError):
        if "ca_file" in options:
            context.load_verify_locations(str(options["ca_file"]))
        with socket.create_connection((parts.hostname, parts.port or PORTS[parts.scheme]), reading.timeout_s) as link:
            try:
                context.wrap_socket(link, server_hostname=str(options.get("verifyhost", parts.hostname))).close()
            except ssl.SSLCertVerificationError as error:
                return error.verify_message.partition(",")[0]  # the rest repeats the host, which may be misread
    return None
