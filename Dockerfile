FROM python:3.11-slim-trixie

# LightGBM needs OpenMP, and a backup of Postgres needs pg_dump.
RUN apt-get update \
    && apt-get install -y --no-install-recommends libgomp1 postgresql-client \
    && rm -rf /var/lib/apt/lists/*

WORKDIR /src
COPY pyproject.toml constraints.txt README.md ./
COPY app app
# Docker and Kubernetes put a user id that the image does not know into group 0.
RUN pip install --no-cache-dir --constraint constraints.txt '.[s3,cluster]' \
    && useradd --create-home --uid 1000 oddnodes \
    && install -d -o oddnodes -g 0 -m 770 /data /models /cache /home/oddnodes

USER 1000
WORKDIR /home/oddnodes
ENV ODDNODES_DATA_DIR=/data \
    ODDNODES_MODELS_DIR=/models \
    NUMBA_CACHE_DIR=/cache
VOLUME ["/data", "/models", "/cache"]
EXPOSE 8000
# http.client, unlike urllib, ignores http_proxy.
HEALTHCHECK --interval=15s --timeout=5s --start-period=30s \
    CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8000); c.request('GET', '/ready'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["oddnodes"]
CMD ["serve", "--host", "0.0.0.0"]
