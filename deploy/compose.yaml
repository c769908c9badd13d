# Put trackswitch.toml, with a [metrics] table for the health check, in /etc/trackswitch. Then:
#   docker compose -f deploy/compose.yaml up --detach
services:
  trackswitch:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    image: trackswitch
    # Docker takes any `docker kill`, even of SIGHUP, for a stop. `unless-stopped` would then not start it at a reboot,
    # and with no stop_signal no policy would restart it after a crash.
    restart: always
    stop_signal: SIGTERM
    # On the box's own network, 127.0.0.1 in the config means this box, and RTSP over UDP works.
    network_mode: host
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    volumes:
      - /etc/trackswitch:/etc/trackswitch:ro
      - cache:/var/cache/trackswitch
      - state:/var/lib/trackswitch
    # For a USB camera:
    # devices: [/dev/video0]
    # group_add: [video]
    healthcheck:
      test: [CMD, python, -c, "from urllib.request import urlopen; urlopen('http://127.0.0.1:9556/healthz')"]
      interval: 30s
      timeout: 10s
    logging:
      driver: local

volumes:
  cache:
  state:
