# From the repository's root:
#   docker buildx build -f deploy/Dockerfile --platform linux/amd64,linux/arm64 -t trackswitch .
FROM python:3.14-slim-trixie AS build
RUN pip install --no-cache-dir "uv>=0.8,<1"
WORKDIR /source
COPY pyproject.toml README.md LICENSE ./
COPY agent agent
COPY kernels kernels
COPY models models
# uv takes the pinned versions from pyproject.toml.
RUN uv venv /opt/trackswitch && uv pip install --python /opt/trackswitch --no-cache --compile-bytecode .
# The sample config's detector, so that a container needs no internet. `--build-arg MODELS=` leaves it out.
ARG MODELS=yolox-nano
ARG TRACKSWITCH_MIRROR
RUN /opt/trackswitch/bin/trackswitch models --system $MODELS

FROM python:3.14-slim-trixie
RUN useradd --system --uid 10001 --user-group --home-dir /nonexistent trackswitch \
    && install -d -o trackswitch -g trackswitch /var/cache/trackswitch /var/lib/trackswitch
COPY --from=build /opt/trackswitch /opt/trackswitch
# Kernels are compiled for the processor that runs them, so the cache is a volume and not a layer.
ENV PATH=/opt/trackswitch/bin:$PATH CACHE_DIRECTORY=/var/cache/trackswitch STATE_DIRECTORY=/var/lib/trackswitch
VOLUME ["/var/cache/trackswitch", "/var/lib/trackswitch"]
USER 10001:10001
ENTRYPOINT ["trackswitch"]
CMD ["run", "--config", "/etc/trackswitch/trackswitch.toml"]
