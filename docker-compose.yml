# One machine:        docker compose up
# Postgres, scaled:   POSTGRES_PASSWORD=... docker compose --profile cluster up api api-2 worker-1 worker-2
# No shared folder:   POSTGRES_PASSWORD=... S3_SECRET_KEY=... docker compose --profile s3 up s3-api s3-api-2 s3-worker-1 s3-worker-2
# One job on Dask:    POSTGRES_PASSWORD=... S3_SECRET_KEY=... docker compose --profile dask up dask-api dask-worker

# Each service has its own tag, so that their builds do not race for one. They share their layers.
x-service: &service
  build: .
  pull_policy: build
  init: true
  restart: unless-stopped

x-cluster-environment: &cluster-environment
  ODDNODES_API_KEY: ${ODDNODES_API_KEY:-}
  ODDNODES_DATABASE_URL: postgresql://oddnodes@postgres/oddnodes
  PGPASSWORD: ${POSTGRES_PASSWORD:-}

x-cluster: &cluster
  <<: *service
  profiles: [cluster]
  volumes: ["cluster-data:/data", "cluster-models:/models", "cache:/cache"]
  depends_on:
    postgres: { condition: service_healthy }

x-api: &api
  <<: *cluster
  command: [serve, --host, 0.0.0.0, --no-worker]
  environment: *cluster-environment

x-worker: &worker
  <<: *cluster
  command: [worker]
  healthcheck: { disable: true }

x-s3-keys: &s3-keys
  AWS_ACCESS_KEY_ID: oddnodes
  AWS_SECRET_ACCESS_KEY: ${S3_SECRET_KEY:-}

x-s3-environment: &s3-environment
  <<: [*cluster-environment, *s3-keys]
  ODDNODES_STORAGE_URL: s3://oddnodes/stored
  ODDNODES_IMPORT_URL: s3://oddnodes/exports
  AWS_ENDPOINT_URL: http://s3:8333
  AWS_REGION: us-east-1

x-s3: &on-s3
  profiles: [s3]
  environment: *s3-environment
  depends_on:
    postgres: { condition: service_healthy }
    s3: { condition: service_healthy }

# Whoever reaches Dask can run code there, so it publishes no port.
x-dask: &dask
  <<: *service
  profiles: [dask]
  entrypoint: [dask]
  environment: { DASK_DISTRIBUTED__WORKER__PROFILE__ENABLED: "False" }
  healthcheck: { disable: true }

services:
  oddnodes:
    <<: *service
    command: [serve, --host, 0.0.0.0, --demo]
    environment:
      ODDNODES_API_KEY: ${ODDNODES_API_KEY:-}
      ODDNODES_SHELL_PREFIX: docker compose exec -T oddnodes
    ports: ["127.0.0.1:8000:8000"]
    volumes: ["data:/data", "models:/models", "cache:/cache"]

  api:
    <<: *api
    ports: ["127.0.0.1:8001:8000"]

  api-2:
    <<: *api
    ports: ["127.0.0.1:8002:8000"]

  # A worker's id must outlive its container, so that a new one resumes its jobs.
  worker-1:
    <<: *worker
    environment: { <<: *cluster-environment, ODDNODES_WORKER_ID: worker-1 }

  worker-2:
    <<: *worker
    environment: { <<: *cluster-environment, ODDNODES_WORKER_ID: worker-2 }

  # Each of these has a data folder of its own, for its cache.
  s3-api:
    <<: [*on-s3, *api]
    ports: ["127.0.0.1:8003:8000"]
    volumes: ["s3-api:/data", "cache:/cache"]

  s3-api-2:
    <<: [*on-s3, *api]
    ports: ["127.0.0.1:8004:8000"]
    volumes: ["s3-api-2:/data", "cache:/cache"]

  s3-worker-1:
    <<: [*on-s3, *worker]
    environment: { <<: *s3-environment, ODDNODES_WORKER_ID: worker-1 }
    volumes: ["s3-worker-1:/data", "cache:/cache"]

  s3-worker-2:
    <<: [*on-s3, *worker]
    environment: { <<: *s3-environment, ODDNODES_WORKER_ID: worker-2 }
    volumes: ["s3-worker-2:/data", "cache:/cache"]

  dask-api:
    <<: [*on-s3, *service]
    profiles: [dask]
    command: [serve, --host, 0.0.0.0]
    environment:
      <<: *s3-environment
      ODDNODES_CLUSTER: tcp://scheduler:8786
      ODDNODES_WORKER_ID: dask-api
    ports: ["127.0.0.1:8005:8000"]
    volumes: ["dask-api:/data", "cache:/cache"]

  scheduler:
    <<: *dask
    command: [scheduler, --no-dashboard]

  dask-worker:
    <<: *dask
    command: [worker, "tcp://scheduler:8786", --nthreads, "1", --memory-limit, 4GB, --no-dashboard]
    deploy: { replicas: 2 }
    volumes: ["cache:/cache"]
    depends_on: [scheduler]

  # Only its S3 ports listen beyond the container. Without a key it would let everyone in.
  s3:
    image: chrislusf/seaweedfs:4.18
    profiles: [s3, dask]
    restart: unless-stopped
    environment: *s3-keys
    entrypoint: [sh, -c]
    command:
      - >-
        : "$${AWS_SECRET_ACCESS_KEY:?set S3_SECRET_KEY}" &&
        exec weed server -dir=/data -ip=127.0.0.1 -ip.bind=127.0.0.1 -master.peers=none
        -master.telemetry=false -master.volumeSizeLimitMB=1024 -volume.max=0
        -s3 -s3.ip.bind=0.0.0.0 -s3.port.iceberg=0
    ports: ["127.0.0.1:8333:8333"]
    volumes: ["s3:/data"]
    healthcheck: # which also makes the bucket
      test:
        - CMD-SHELL
        - >-
          wget -qO- http://127.0.0.1:8333/healthz &&
          wget -qO- http://127.0.0.1:8888/buckets/oddnodes/ ||
          { echo s3.bucket.create -name oddnodes | weed shell -master=127.0.0.1:9333; false; }
      interval: 2s
      retries: 30

  postgres:
    image: postgres:17
    profiles: [cluster, s3, dask]
    restart: unless-stopped
    environment:
      POSTGRES_USER: oddnodes
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-} # Postgres refuses to start without one
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, oddnodes]
      interval: 2s
      retries: 30

volumes:
  data:
  models:
  cache:
  cluster-data:
  cluster-models:
  dask-api:
  postgres:
  s3:
  s3-api:
  s3-api-2:
  s3-worker-1:
  s3-worker-2:
