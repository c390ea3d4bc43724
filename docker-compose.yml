# cp .env.example .env, fill it in, then: docker compose up --scale coder=4
name: paperlathe

x-settings: &settings
  PAPERLATHE_NATS_URL: nats://paperlathe:${NATS_PASSWORD:-internal-nats-password}@nats:4222
  PAPERLATHE_S3_URL: http://minio:9000
  PAPERLATHE_S3_ACCESS_KEY: paperlathe-store
  PAPERLATHE_S3_SECRET_KEY: ${MINIO_PASSWORD:-internal-minio-password}
  # A name with no value takes the one in .env, if there is one.
  PAPERLATHE_MODEL:
  PAPERLATHE_MODELS:
  PAPERLATHE_ROLE_MODELS:
  PAPERLATHE_MAX_CALLS:
  PAPERLATHE_MAX_COST:
  PAPERLATHE_COMPUTE:
  PAPERLATHE_MAX_COMPUTE:
  PAPERLATHE_MAX_RUNNING_JOBS:
  PAPERLATHE_MAX_UPLOAD_MB:
  PAPERLATHE_MAX_DATA_GB:
  PAPERLATHE_MAX_FETCH_GB:
  PAPERLATHE_REGISTERED_DATA:
  PAPERLATHE_RETENTION_DAYS:
  PAPERLATHE_SLOTS:
  PAPERLATHE_LOG_LEVEL:
  PAPERLATHE_OTLP_URL:

x-model-access: &model-access
  PAPERLATHE_API_BASE:
  PAPERLATHE_API_KEY:
  ANTHROPIC_API_KEY:
  OPENAI_API_KEY:
  GEMINI_API_KEY:
  GOOGLE_API_KEY:
  DEEPSEEK_API_KEY:
  XAI_API_KEY:
  MISTRAL_API_KEY:
  GROQ_API_KEY:

# The planner looks dependencies up where the coder and the runner install them from.
x-package-access: &package-access
  PAPERLATHE_PACKAGE_INDEX:
  PAPERLATHE_TORCH_CPU_INDEX:

x-search-access: &search-access
  BRAVE_API_KEY:
  TAVILY_API_KEY:
  SEARXNG_API_BASE:
  PAPERLATHE_WEB_SEARCH:
  PAPERLATHE_SEARCH_URL:
  PAPERLATHE_SEARCH_API_KEY:
  PAPERLATHE_SEARCH_CONTACT:

x-confined: &confined
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-service: &service
  <<: *confined
  build: .
  environment: *settings
  networks: [storage, outside]
  depends_on: [nats, minio]
  # Twice the drain.
  stop_grace_period: 40s
  healthcheck:
    test:
      - CMD
      - python
      - -c
      - import urllib.request as r; r.urlopen('http://localhost:8000/readyz', timeout=5)
    interval: 30s
    timeout: 10s
    start_period: 60s

services:
  gateway:
    <<: *service
    command: worker gateway --host 0.0.0.0 --port 8000
    environment:
      <<: *settings
      PAPERLATHE_TOKENS: ${PAPERLATHE_TOKENS:?copy .env.example to .env and set it to owner:token}
    ports: ["${GATEWAY_ADDRESS:-127.0.0.1:8000}:8000"]

  ingest:
    <<: *service
    command: worker ingest --host 0.0.0.0 --port 8000

  segmenter:
    <<: *service
    command: worker segmenter --host 0.0.0.0 --port 8000
    networks: [storage]

  miner:
    <<: *service
    command: worker miner --host 0.0.0.0 --port 8000
    environment:
      <<: [*settings, *search-access]
      PAPERLATHE_GITHUB_TOKEN:

  planner:
    <<: *service
    command: worker planner --host 0.0.0.0 --port 8000
    environment:
      <<: [*settings, *model-access, *package-access]

  coder:
    <<: *service
    command: worker coder --host 0.0.0.0 --port 8000
    environment:
      <<: [*settings, *model-access, *package-access]

  researcher:
    <<: *service
    command: worker researcher --host 0.0.0.0 --port 8000
    environment:
      <<: [*settings, *model-access, *search-access]

  runner:
    <<: *service
    command: worker runner --host 0.0.0.0 --port 8000
    environment:
      <<: [*settings, *package-access]
      PAPERLATHE_RUNNER_CORES:
      PAPERLATHE_RUN_CORES:
      PAPERLATHE_RUN_MEMORY_MB:
      PAPERLATHE_RUN_DISK_MB:
      PAPERLATHE_RUN_SILENCE:
      PAPERLATHE_RESOURCE_CACHE_GB:
      HF_TOKEN:
      HF_ENDPOINT:

  nats:
    <<: *confined
    image: ${NATS_IMAGE:-nats:2.11-alpine}
    command: --config /etc/nats/nats.conf
    environment:
      # NATS parses the value, and without quotes would take a leading digit for a number.
      NATS_QUOTED_PASSWORD: '"${NATS_PASSWORD:-internal-nats-password}"'
    volumes:
      - ./deploy/k8s/storage/nats.conf:/etc/nats/nats.conf:ro
      - nats:/data
    networks: [storage]

  minio:
    <<: *confined
    image: ${MINIO_IMAGE:-pgsty/silo:RELEASE.2026-10-26T00-00-00Z}
    command: server /data --address 0.0.0.0:9000 --certs-dir /tmp/certs
    environment:
      HOME: /tmp
      MINIO_ROOT_USER: paperlathe-store
      MINIO_ROOT_PASSWORD: ${MINIO_PASSWORD:-internal-minio-password}
      MINIO_BROWSER: "off"
      MINIO_UPDATE: "off"
    volumes: ["minio:/data"]
    tmpfs: [/tmp]
    networks: [storage]

networks:
  storage:
    internal: true
  outside:

volumes:
  nats:
  minio:
