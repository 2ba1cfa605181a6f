# Build from the project's root: docker build --file deploy/container/Dockerfile .
FROM python:3.11-slim AS build
RUN apt-get update && apt-get install --yes --no-install-recommends gcc libc6-dev
WORKDIR /source
COPY pyproject.toml setup.py constraints.txt README.md ./
COPY auditor auditor
COPY registry registry
COPY migrations migrations
RUN python -m venv /opt/dataset-auditor \
    && /opt/dataset-auditor/bin/pip install --no-cache-dir --constraint constraints.txt ".[postgresql,s3,lance,zarr,hdf5]" \
    && /opt/dataset-auditor/bin/auditor --version | grep native

FROM python:3.11-slim
# pg_dump, for `auditor db backup`.
RUN apt-get update && apt-get install --yes --no-install-recommends postgresql-client && rm -r /var/lib/apt/lists
COPY --from=build /opt/dataset-auditor /opt/dataset-auditor
RUN useradd --uid 10001 --create-home --home-dir /var/lib/dataset-auditor dataset-auditor
USER dataset-auditor
ENV PATH=/opt/dataset-auditor/bin:$PATH \
    AUDITOR_REGISTRY=/etc/dataset-auditor \
    AUDITOR_DB=/var/lib/dataset-auditor/auditor.db
VOLUME /var/lib/dataset-auditor
EXPOSE 8750
HEALTHCHECK CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8750/healthz', timeout=10)"]
ENTRYPOINT ["auditor"]
# This needs AUDITOR_TOKEN or AUDITOR_READ_TOKEN.
CMD ["serve", "--listen", "0.0.0.0:8750"]
