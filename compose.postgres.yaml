# PostgreSQL in place of Memgraph: docker compose -f compose.yaml -f compose.postgres.yaml up
services:
  hitherto:
    environment:
      HITHERTO_STORE: postgresql://postgres/hitherto
    depends_on: !override
      postgres: {condition: service_healthy}

  memgraph: !reset null

  postgres:
    image: postgres:17
    environment:
      POSTGRES_DB: hitherto
      POSTGRES_USER: hitherto
      POSTGRES_PASSWORD: ${HITHERTO_STORE_PASSWORD:?choose a password for the database}
    # For psql, pg_dump and `hitherto migrate`.
    ports: ["127.0.0.1:5432:5432"]
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, because the server that sets up a new volume listens only on its socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=hitherto]
      interval: 5s
      start_period: 10m
    stop_grace_period: 2m
    restart: unless-stopped

volumes:
  postgres:
