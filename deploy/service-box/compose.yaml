# The first of two boxes: capture, the site and all the state. Only 80, 443 and the broker's port face a network.
x-part: &part
  extends: {file: ../common.yaml, service: newswatch}
  environment:
    PGPASSWORD: ${DATABASE_PASSWORD:?a password for PostgreSQL, in .env}
    NEWSWATCH_BROKER: rediss://:${BROKER_PASSWORD:?a password for Valkey, in .env}@${BROKER_ADDRESS}:6379/0?ssl_ca_certs=/tls/broker.crt
  # Watched folders and masters are more volumes, with :ro. A drop folder is one that user 9464 can write to.
  volumes: ["./settings:/etc/newswatch:ro", "./tls:/tls:ro", "data:/data", "models:/models"]

services:
  capture:
    <<: *part
    command: [capture, --config, /etc/newswatch/newswatch.yaml]
    # For a capture board:
    # devices: [/dev/snd, /dev/video0]

  serve:
    <<: *part
    command: [serve, --config, /etc/newswatch/newswatch.yaml]
    depends_on:
      database: {condition: service_healthy}

  database:
    extends: {file: ../common.yaml, service: base}
    image: postgres:15
    command: [postgres, -c, listen_addresses=127.0.0.1]
    environment:
      POSTGRES_USER: newswatch
      POSTGRES_PASSWORD: ${DATABASE_PASSWORD}
      POSTGRES_INITDB_ARGS: --auth-host=scram-sha-256 # the default trusts loopback, which here is the host's
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, newswatch]
      interval: 5s
      start_period: 1m

  broker:
    extends: {file: ../common.yaml, service: base}
    image: valkey/valkey:8
    user: "9465" # the only one who can read broker.key
    volumes: ["./tls:/tls:ro"]
    environment:
      ADDRESS: ${BROKER_ADDRESS:?this box's address on the network between the boxes, in .env}
      PASSWORD: ${BROKER_PASSWORD}
    # The password goes by standard input, where `ps` cannot see it. Nothing is saved: the database is the truth.
    command:
      - sh
      - -c
      - |
        exec valkey-server - <<END
        bind $$ADDRESS
        port 0
        tls-port 6379
        tls-cert-file /tls/broker.crt
        tls-key-file /tls/broker.key
        tls-auth-clients no
        requirepass $$PASSWORD
        save ""
        END

  proxy:
    extends: {file: ../common.yaml, service: proxy}
    environment:
      NEWSWATCH_SITE: ${NEWSWATCH_SITE:?the site's name, in .env}
      NEWSWATCH_TLS: ${NEWSWATCH_TLS:-internal}
    volumes: ["certificates:/data"]

volumes:
  data:
  models:
  database:
  certificates:
