# The second of two boxes, and any further one. It keeps only models and caches.
services:
  work:
    extends: {file: ../common.yaml, service: newswatch}
    command: [work, --config, /etc/newswatch/newswatch.yaml]
    environment:
      NEWSWATCH_BROKER: rediss://:${BROKER_PASSWORD:?the service box's, in .env}@${BROKER_ADDRESS:?the service box's, in .env}:6379/0?ssl_ca_certs=/tls/broker.crt
    volumes: ["./tls:/tls:ro", "cache:/data", "models:/models"]

volumes:
  cache:
  models:
