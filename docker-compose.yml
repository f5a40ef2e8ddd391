# One machine:        docker compose up
# Postgres, scaled:   POSTGRES_PASSWORD=... docker compose --profile cluster up api api-2 worker-1 worker-2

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

  postgres:
    image: postgres:17
    profiles: [cluster]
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
  postgres:
