FROM python:3.11-slim-bookworm

# LightGBM needs OpenMP.
RUN apt-get update \
    && apt-get install -y --no-install-recommends libgomp1 \
    && rm -rf /var/lib/apt/lists/*

WORKDIR /src
COPY pyproject.toml constraints.txt README.md ./
COPY app app
RUN pip install --no-cache-dir --constraint constraints.txt . \
    && useradd --create-home --uid 1000 oddnodes \
    && install -d -o oddnodes -m 700 /data /models /cache

USER oddnodes
WORKDIR /home/oddnodes
ENV ODDNODES_DATA_DIR=/data \
    ODDNODES_MODELS_DIR=/models \
    NUMBA_CACHE_DIR=/cache/numba
VOLUME ["/data", "/models", "/cache"]
EXPOSE 8000
HEALTHCHECK --interval=15s --timeout=5s --start-period=30s \
    CMD ["python", "-c", "import urllib.request as u; u.urlopen('http://127.0.0.1:8000/ready')"]
ENTRYPOINT ["oddnodes"]
CMD ["serve", "--host", "0.0.0.0"]
