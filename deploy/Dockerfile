# From the checkout: docker build -f deploy/Dockerfile -t fragvision .
FROM python:3.12-slim-bookworm
COPY pyproject.toml README.md LICENSE /src/
COPY fragvision /src/fragvision
COPY weights /src/weights
COPY datasets/demo /src/datasets/demo
COPY deploy/site.toml /src/deploy/
RUN pip install --no-cache-dir "/src[plant]"

RUN useradd --uid 10001 --groups video --create-home fragvision \
    && install -d -o fragvision /data /cache
USER 10001
ENV NUMBA_CACHE_DIR=/cache FRAGVISION_CACHE=/cache
VOLUME ["/data", "/cache"]
WORKDIR /data
ENTRYPOINT ["fragvision"]
CMD ["watch", "/etc/fragvision/site.toml"]
