# Copy env.example to .env, and fill it in. docs/deploying.md has the rest.
name: makegood

x-makegood: &makegood
  image: makegood
  pull_policy: never
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  env_file: .env
  environment: &environment
    DATABASE_URL: postgres://makegood:${APP_PASSWORD:?Set it in .env}@postgres/makegood
    REDIS_URL: redis://valkey:6379/0
    MAKEGOOD_SECRET_KEY: ${MAKEGOOD_SECRET_KEY:?Set it in .env}
    MAKEGOOD_ENCRYPTION_KEY: ${MAKEGOOD_ENCRYPTION_KEY:?Set it in .env}
    MAKEGOOD_JSON_LOGS: "true"
    # .env holds it too, and row-level security does not bind that role.
    POSTGRES_PASSWORD: ""
  volumes:
    - uploads:/data/uploads
    - cache:/home/makegood/.cache

x-part: &part
  <<: *makegood
  restart: unless-stopped
  stop_grace_period: 30s
  depends_on:
    prepare: {condition: service_completed_successfully}
  healthcheck: &healthcheck
    test: [CMD-SHELL, "find $$MAKEGOOD_DATA_DIR/run/alive -mmin -1 | grep -q ."]
    interval: 10s
    start_period: 60s

x-services-are-up: &services-are-up
  postgres: {condition: service_healthy}
  valkey: {condition: service_healthy}

services:
  prepare:
    <<: *makegood
    build: {context: .., dockerfile: docker/Dockerfile}
    command: [prepare]
    depends_on: *services-are-up

  web:
    <<: *part
    command: [web, --host, 0.0.0.0]
    ports: ["127.0.0.1:8000:8000"]
    healthcheck:
      <<: *healthcheck
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://localhost:8000/readyz')"]

  worker:
    <<: *part
    command: [worker]

  scheduler:
    <<: *part
    command: [scheduler]

  # For `docker compose run --rm maintenance backup backups/NAME.zip`, and `restore`.
  maintenance:
    <<: *makegood
    profiles: [maintenance]
    environment:
      <<: *environment
      MAKEGOOD_BACKUP_DATABASE_URL: postgres://postgres:${POSTGRES_PASSWORD:?Set it in .env}@postgres/makegood
    volumes:
      - uploads:/data/uploads
      - cache:/home/makegood/.cache
      - backups:/home/makegood/backups
    depends_on: *services-are-up

  postgres:
    image: pgvector/pgvector:pg18
    restart: unless-stopped
    environment:
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set it in .env}
      APP_PASSWORD: ${APP_PASSWORD:?Set it in .env}
    volumes:
      - postgres:/var/lib/postgresql
      - ./database.sql:/docker-entrypoint-initdb.d/makegood.sql:ro
    healthcheck:
      # By TCP: the server that runs the first set-up listens only on a socket.
      test: [CMD, pg_isready, --host, 127.0.0.1]
      interval: 3s
      retries: 20

  valkey:
    image: valkey/valkey:9-alpine
    restart: unless-stopped
    # Nothing is saved: PostgreSQL holds whatever the broker could lose.
    command: [valkey-server, --save, ""]
    healthcheck:
      test: [CMD, valkey-cli, ping]
      interval: 3s
      retries: 20

volumes:
  postgres:
  uploads:
  cache:
  backups:
