# The whole appliance on one box, with SQLite, behind TLS.
services:
  newswatch:
    extends: {file: ../common.yaml, service: newswatch}
    volumes: ["./settings:/etc/newswatch:ro", "data:/data", "models:/models"]
    # Watched folders and masters are more volumes, with :ro. A drop folder is one that user 9464 can write to.
    # For a capture board:
    # devices: [/dev/snd, /dev/video0]

  proxy:
    extends: {file: ../common.yaml, service: proxy}
    environment:
      NEWSWATCH_SITE: ${NEWSWATCH_SITE:?the site's name, in .env}
      NEWSWATCH_TLS: ${NEWSWATCH_TLS:-internal}
    volumes: ["certificates:/data"]

volumes:
  data:
  models:
  certificates:
