# PostgreSQL, two replicas and a proxy on http://localhost:7411. It is untested.
#
#   echo "POSTGRES_PASSWORD=$(openssl rand -hex 16)" > .env
#   docker compose up --detach
#   docker compose exec lorebook lorebook token create admin
services:
  database:
    image: postgres:18
    restart: unless-stopped
    environment:
      POSTGRES_USER: lorebook
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?put it in .env}
    volumes:
      - database:/var/lib/postgresql
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, lorebook]
      interval: 2s
      retries: 30

  lorebook:
    build: .
    restart: unless-stopped
    deploy:
      replicas: 2
    environment:
      # The database is reachable only on this project's own network.
      LOREBOOK_DATABASE: postgres://lorebook:${POSTGRES_PASSWORD}@database/lorebook?sslmode=disable
      LOREBOOK_PUBLIC_URL: http://localhost:7411
    volumes:
      - models:/models
    depends_on:
      database:
        condition: service_healthy

  proxy:
    image: caddy:2
    restart: unless-stopped
    ports:
      - 127.0.0.1:7411:7411
    configs:
      - source: proxy
        target: /etc/caddy/Caddyfile
    depends_on:
      - lorebook

configs:
  proxy:
    content: |
      :7411 {
        reverse_proxy {
          dynamic a lorebook 7411
          lb_try_duration 5s
        }
      }

volumes:
  database:
  models:
