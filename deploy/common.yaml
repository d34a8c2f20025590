# What the boxes' Compose files extend. All use the host's network, as multicast does not cross a bridge.
services:
  base:
    network_mode: host
    restart: unless-stopped
    logging: {driver: local}

  newswatch:
    extends: {service: base}
    image: newswatch
    build: ..
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 1m

  proxy:
    extends: {service: base}
    image: caddy:2
    volumes: ["./Caddyfile:/etc/caddy/Caddyfile:ro"]
