# `docker compose up` starts a farm that bakes by itself. `docker compose up worker` joins another
# machine to it. docs/install.md has the steps.
name: bakefarm

x-bakefarm: &bakefarm
  image: bakefarm
  build: {context: .., dockerfile: deploy/Containerfile}
  pull_policy: never
  init: true
  restart: unless-stopped
  user: "10001:10001"
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  server:
    <<: *bakefarm
    environment: [BAKEFARM_UNCONFINED]
    ports: ["${BAKEFARM_LISTEN:-127.0.0.1:8420}:8420"]
    volumes: ["data:/data", /tmp]
    healthcheck:
      test: [CMD, curl, -fsS, "http://127.0.0.1:8420/healthz"]
      interval: 10s
      timeout: 10s
      retries: 6

  worker:
    <<: *bakefarm
    profiles: [worker]
    command: [bakefarm-worker]
    environment: [BAKEFARM_SERVER, BAKEFARM_TOKEN, BAKEFARM_UNCONFINED]
    # A job's files can be large, so this is a volume on disk.
    volumes: [/tmp]
    # Time to finish a chunk after SIGTERM.
    stop_grace_period: 300s

volumes:
  data:
