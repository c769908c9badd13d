"""A client for a broker, and its failures in words that repeat nothing of the URL."""

import queue
import secrets
import socket
import ssl
import sys

from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.reasoncodes import ReasonCode

from trackswitch.config.destinations import Broker, Tls
from trackswitch.errors import TrackswitchError

KEEPALIVE_S = 15
"""The broker publishes the last will once the box has been silent for one and a half of these."""
MAX_RETRY_S, MAX_WAITING = 15, 10_000
HUNG_UP = "it closed the connection: check the port, and whether it wants mqtts:// or a certificate"


def client_for(broker: Broker) -> Client:
    """It connects once its loop is started, and again whenever it must. Raises for a bad certificate file."""
    client = Client(CallbackAPIVersion.VERSION2, f"trackswitch{secrets.token_hex(6)}")
    if broker.username:
        client.username_pw_set(broker.username, broker.password)
    if broker.tls:
        client.tls_set_context(_context(broker.name, broker.tls))
    client.reconnect_delay_set(1, MAX_RETRY_S)
    client.max_queued_messages_set(MAX_WAITING)
    client.connect_async(*broker.address, KEEPALIVE_S)
    return client


def publish_once(client: Client, topic: str, text: str) -> str | None:
    """Why it failed, if it did."""
    outcomes = queue.SimpleQueue[str | None]()
    client.on_connect = lambda _, __, ___, reason, ____: (
        outcomes.put(why_refused(reason)) if reason.is_failure else None
    )
    client.on_connect_fail = lambda *_: outcomes.put(why_unreached())
    client.on_disconnect = lambda *_: outcomes.put(HUNG_UP)
    client.on_publish = lambda *_: outcomes.put(None)
    client.publish(topic, text, qos=1)
    client.loop_start()
    problem = outcomes.get()
    client.disconnect()
    return problem


def why_refused(reason: ReasonCode) -> str:
    is_login = str(reason) in ("Not authorized", "Bad user name or password")
    return f"it refused the connection: {'check the username and the password' if is_login else str(reason).lower()}"


def why_unreached() -> str:
    """For `on_connect_fail`, which paho calls while it handles the error."""
    error = sys.exception()
    if isinstance(error, ssl.SSLCertVerificationError):
        return "its certificate is not trusted, or is for another host: see `ca_file`"
    if isinstance(error, ssl.SSLError | ConnectionResetError):
        return "TLS failed: check the port, and whether it wants mqtt:// or a certificate"
    if isinstance(error, socket.gaierror):
        return "its host name is not known"
    return "nothing listens on its port" if isinstance(error, ConnectionRefusedError) else "it could not be reached"


def _context(name: str, tls: Tls) -> ssl.SSLContext:
    context = ssl.create_default_context(cafile=tls.ca_file)
    if tls.ca_file:  # an authority made by `openssl req -x509` lacks extensions that the strict checks ask for
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    if not tls.verify:
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    try:
        if tls.cert_file:
            context.load_cert_chain(tls.cert_file, tls.key_file, password="")  # or OpenSSL would ask at the terminal
    except OSError as error:
        cause = "they must be a PEM certificate and its key, with no passphrase"
        cause = cause if isinstance(error, ssl.SSLError) else str(error.strerror)
        raise TrackswitchError(f"cert_file and key_file of the broker {name!r} cannot be used: {cause}") from None
    return context
