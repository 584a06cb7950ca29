# Hitherto and Memgraph on one machine. See docs/guides/deployment.md.
name: hitherto

services:
  hitherto:
    build: {context: ., target: cpu}
    environment:
      HITHERTO_ADMIN_KEY: ${HITHERTO_ADMIN_KEY:?set it to 20 or more random characters}
      HITHERTO_STORE: bolt://memgraph:7687
      HITHERTO_STORE_USER: hitherto
      HITHERTO_STORE_PASSWORD: ${HITHERTO_STORE_PASSWORD:?choose a password for the database}
    # Any other HITHERTO_* setting.
    env_file: [{path: .env, required: false}]
    ports: ["127.0.0.1:8420:8420"]
    volumes: ["models:/models"]
    healthcheck:
      test: [CMD, wget, --quiet, --output-document=-, "http://127.0.0.1:8420/readyz"]
      interval: 10s
      start_period: 5m
    depends_on:
      memgraph: {condition: service_healthy}
    init: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 2m
    restart: unless-stopped

  memgraph:
    image: memgraph/memgraph:3.12.0
    command:
      - --data-directory=/var/lib/memgraph/mg_data
      - --storage-wal-enabled=true
      - --storage-wal-file-flush-every-n-tx=1
      - --storage-snapshot-interval-sec=300
      - --data-recovery-on-startup=true
      - --storage-properties-on-edges=true
      - --query-execution-timeout-sec=86400
      - --telemetry-enabled=false
      - --also-log-to-stderr=true
      - --memory-limit=${MEMGRAPH_MEMORY_MIB:-4096}
    environment:
      MEMGRAPH_USER: hitherto
      MEMGRAPH_PASSWORD: ${HITHERTO_STORE_PASSWORD:?choose a password for the database}
    # For Memgraph Lab and `hitherto migrate`.
    ports: ["127.0.0.1:7687:7687"]
    volumes: ["memgraph:/var/lib/memgraph"]
    healthcheck:
      # It listens only once the whole store is back in memory.
      test: [CMD, bash, -c, "exec 3<>/dev/tcp/127.0.0.1/7687"]
      interval: 10s
      start_period: 2h
    # It writes a snapshot as it stops.
    stop_grace_period: 15m
    restart: unless-stopped

volumes:
  memgraph:
  models:
