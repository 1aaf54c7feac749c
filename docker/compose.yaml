# Airflow, PostgreSQL and the warehouse on one machine. See docs/airflow.md.
name: condor-ledger

x-airflow: &airflow
  # The service migrate builds it.
  image: condor-ledger
  pull_policy: never
  init: true
  restart: unless-stopped
  environment:
    CONDOR_LEDGER_CONFIG: /etc/condor-ledger/condor-ledger.toml
    AIRFLOW__CORE__DAGS_ARE_PAUSED_AT_CREATION: "False"
    AIRFLOW__CORE__EXECUTOR: ${EXECUTOR:-LocalExecutor}
    AIRFLOW__CORE__EXECUTION_API_SERVER_URL: http://api-server:8080/execution/
    AIRFLOW__CORE__FERNET_KEY: ${FERNET_KEY:?run docker/make-secrets first}
    AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_USERS: admin:admin
    AIRFLOW__API__SECRET_KEY: ${API_SECRET:?run docker/make-secrets first}
    AIRFLOW__API_AUTH__JWT_SECRET: ${JWT_SECRET:?run docker/make-secrets first}
    AIRFLOW__DATABASE__SQL_ALCHEMY_CONN: postgresql+psycopg://airflow:${POSTGRES_PASSWORD:?run docker/make-secrets first}@postgres/airflow
    AIRFLOW__CELERY__BROKER_URL: redis://:${REDIS_PASSWORD:?run docker/make-secrets first}@redis:6379/0
  volumes:
    - ${CONFIG_DIR:-./config}:/etc/condor-ledger:ro
    - warehouse:/var/lib/condor-ledger
    - logs:/home/ledger/airflow/logs
  depends_on:
    migrate:
      condition: service_completed_successfully

services:
  postgres:
    image: docker.io/library/postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: airflow
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run docker/make-secrets first}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, localhost, --username, airflow]
      interval: 5s
      retries: 20

  migrate:
    <<: *airflow
    build:
      context: ..
      dockerfile: docker/Dockerfile
    pull_policy: build
    command: [airflow, db, migrate]
    restart: "no"
    depends_on:
      postgres:
        condition: service_healthy

  # It runs as you, so that you can edit what it writes.
  init:
    <<: *airflow
    profiles: [init]
    entrypoint: [condor-ledger, init]
    restart: "no"
    user: ${CONFIG_OWNER:-0}
    working_dir: /etc/condor-ledger
    volumes:
      - ${CONFIG_DIR:-./config}:/etc/condor-ledger

  # The role of the user "admin" is set above. Its password is random, and shown in this log.
  api-server:
    <<: *airflow
    command: [airflow, api-server]
    ports:
      - 127.0.0.1:8080:8080

  dag-processor:
    <<: *airflow
    command: [airflow, dag-processor]

  scheduler:
    <<: *airflow
    command: [airflow, scheduler, --skip-serve-logs]

  # It listens beyond the container's loopback, so it needs [dashboard]. See docs/dashboard.md.
  dashboard:
    <<: *airflow
    profiles: [dashboard]
    command: [condor-ledger, serve, --host, 0.0.0.0]
    environment:
      CONDOR_LEDGER_CONFIG: /etc/condor-ledger/condor-ledger.toml
    volumes:
      - ${CONFIG_DIR:-./config}:/etc/condor-ledger:ro
      - warehouse:/var/lib/condor-ledger:ro
    depends_on: {}
    ports:
      - 127.0.0.1:8618:8618

  redis:
    image: docker.io/library/redis:7
    profiles: [celery]
    restart: unless-stopped
    command: [redis-server, --requirepass, "${REDIS_PASSWORD:?run docker/make-secrets first}"]

  worker:
    <<: *airflow
    profiles: [celery]
    command: [airflow, celery, worker, --concurrency, "2", --skip-serve-logs]
    deploy:
      replicas: 2

volumes:
  warehouse:
  logs:
  postgres:
