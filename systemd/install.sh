#!/bin/sh
# Installs or upgrades Newswatch in /opt/newswatch, with its user and units. The settings and the data are kept.
set -eu
cd "$(dirname "$0")/.."
umask 022

python3 -m venv /opt/newswatch
/opt/newswatch/bin/pip install --constraint requirements.lock '.[systemd]'

getent passwd newswatch >/dev/null ||
    useradd --system --home-dir /var/lib/newswatch --shell /usr/sbin/nologin --groups audio,video newswatch
install -d -o newswatch -g newswatch -m 750 /var/lib/newswatch
[ -e /etc/newswatch/newswatch.yaml ] ||
    install -D -g newswatch -m 640 systemd/newswatch.yaml /etc/newswatch/newswatch.yaml

install systemd/newswatchctl /usr/local/sbin/
install -D -m 644 -t /etc/systemd/system systemd/*.service systemd/*.target
install -D -m 644 -t /etc/systemd/system/newswatch-.service.d systemd/newswatch-.service.d/*
[ ! -d /run/systemd/system ] || systemctl daemon-reload
