# Build from the top of the checkout: docker build -f docker/Dockerfile -t condor-ledger .
FROM docker.io/library/debian:bookworm-slim AS base
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates python3 python3-venv \
    && rm -rf /var/lib/apt/lists/*

FROM base AS build
WORKDIR /source
RUN python3 -m venv /opt/uv && /opt/uv/bin/pip install --no-cache-dir uv
COPY pyproject.toml uv.lock README.md LICENSE ./
COPY etl etl
COPY scanner scanner
COPY sql sql
COPY dags dags
COPY deploy deploy
RUN UV_PROJECT_ENVIRONMENT=/opt/condor-ledger /opt/uv/bin/uv sync --system-certs \
    --locked --no-cache --no-dev --no-editable --extra celery --python /usr/bin/python3

FROM base
COPY --from=build /opt/condor-ledger /opt/condor-ledger
COPY dags /opt/dags
RUN useradd --uid 50000 --create-home ledger \
    && install -d -o ledger -g ledger /var/lib/condor-ledger /home/ledger/airflow /home/ledger/airflow/logs
ENV PATH=/opt/condor-ledger/bin:$PATH \
    AIRFLOW_HOME=/home/ledger/airflow \
    AIRFLOW__CORE__DAGS_FOLDER=/opt/dags \
    AIRFLOW__CORE__LOAD_EXAMPLES=False
USER 50000
WORKDIR /var/lib/condor-ledger
CMD ["condor-ledger", "--help"]
