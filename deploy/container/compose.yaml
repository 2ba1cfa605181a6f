# DATA=/data REGISTRY=/etc/dataset-auditor AUDITOR_TOKEN=... POSTGRES_PASSWORD=... docker compose up --detach
services:
  auditor:
    build: {context: ../.., dockerfile: deploy/container/Dockerfile}
    init: true
    restart: unless-stopped
    depends_on:
      database: {condition: service_healthy}
    environment:
      AUDITOR_DB: postgresql://auditor@database/auditor
      PGPASSWORD: ${POSTGRES_PASSWORD:?choose a database password}
      AUDITOR_TOKEN: ${AUDITOR_TOKEN:?choose a token for the dashboard}
      AUDITOR_READ_TOKEN: ${AUDITOR_READ_TOKEN:-}
      AUDITOR_SITE: ${AUDITOR_SITE:-local}
      AUDITOR_SMTP_URL: ${AUDITOR_SMTP_URL:-}
      AUDITOR_MAIL_FROM: ${AUDITOR_MAIL_FROM:-}
      AUDITOR_HEARTBEAT_URL: ${AUDITOR_HEARTBEAT_URL:-}
    ports: ["127.0.0.1:8750:8750"]
    volumes:
      - ${DATA:?name the folder that holds the datasets}:/data:ro
      - ${REGISTRY:?name the folder that holds the registry}:/etc/dataset-auditor:ro
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    cpu_shares: 200

  database:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: auditor
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a database password}
    volumes: ["results:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --username, auditor]
      interval: 5s

volumes:
  results:
