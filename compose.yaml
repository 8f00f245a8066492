# A server, two workers and their database. See docs/serve.md#many-machines.
x-hone: &hone
  build: .
  restart: unless-stopped
  stop_grace_period: 30s
  depends_on:
    db: {condition: service_healthy}
  environment:
    HONE_DB: postgres://hone@db/hone
    PGPASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
    HONE_TOKEN: ${HONE_TOKEN:?choose a token for clients}
    HONE_WRITER:
    HONE_JUDGE:
    ANTHROPIC_API_KEY:
    OPENAI_API_KEY:
  volumes: ["${HONE_SPECS:-./examples}:/specs:ro", "data:/data"]

services:
  serve:
    <<: *hone
    ports: ["127.0.0.1:8080:8080"]
  worker:
    <<: *hone
    command: [worker]
    deploy: {replicas: 2}
  db:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: hone
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
    healthcheck: {test: [CMD, pg_isready, -h, 127.0.0.1, -U, hone], interval: 2s, retries: 30}
    volumes: ["db:/var/lib/postgresql/data"]

volumes:
  data:
  db:
