# The compiler stays in the first stage. Models and data are volumes: see docs/install.md.
FROM debian:bookworm-slim AS build
RUN apt-get update \
 && apt-get install -y --no-install-recommends ca-certificates g++ python3-dev python3-venv
WORKDIR /source
COPY . .
RUN python3 -m venv /opt/newswatch \
 && /opt/newswatch/bin/pip install --no-cache-dir --constraint requirements.lock .

FROM debian:bookworm-slim
RUN apt-get update \
 && apt-get install -y --no-install-recommends ca-certificates fonts-ipafont-gothic libasound2-data python3 tini \
 && rm -rf /var/lib/apt/lists/* \
 && useradd --uid 9464 --user-group --groups audio,video --home-dir /data newswatch \
 && install -d -o newswatch -g newswatch -m 750 /data /models
COPY --from=build /opt/newswatch /opt/newswatch
COPY deploy/container.yaml /etc/newswatch/newswatch.yaml
ENV PATH=/opt/newswatch/bin:/usr/local/bin:/usr/bin:/bin NEWSWATCH_MODELS=/models NEWSWATCH_ALIVE=/tmp/alive LANG=C.UTF-8
USER newswatch
WORKDIR /data
VOLUME /data /models
EXPOSE 8080
# run, capture, serve and work each touch this file for as long as all their loops make progress.
HEALTHCHECK --interval=30s --start-period=10m CMD find /tmp/alive -newermt '30 seconds ago' | grep -q .
ENTRYPOINT ["tini", "--", "newswatch"]
CMD ["run", "--config", "/etc/newswatch/newswatch.yaml"]
