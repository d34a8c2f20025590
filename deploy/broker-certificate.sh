#!/bin/sh
# Makes FOLDER/broker.key and FOLDER/broker.crt, for a broker at ADDRESS. Every box gets a copy of broker.crt.
set -eu
address=${1:?usage: $0 ADDRESS FOLDER} folder=${2:?usage: $0 ADDRESS FOLDER}
case $address in
    *:*) kind=IP ;;
    *[!0-9.]*) kind=DNS ;;
    *) kind=IP ;;
esac
mkdir -p "$folder"
openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 36500 -subj "/CN=Newswatch broker" \
    -addext "subjectAltName=$kind:$address" -keyout "$folder/broker.key" -out "$folder/broker.crt"
chmod 600 "$folder/broker.key"
chmod 644 "$folder/broker.crt"
