# Untested: no container engine was at hand. See docs/postgresql.md.
FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --release --locked

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates curl \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --system --uid 10001 lorebook \
    && install --directory --owner lorebook --mode 700 /data /models
COPY --from=build /source/target/release/lorebook /usr/local/bin/
USER 10001
# With LOREBOOK_DATABASE set, /data is only for an optional config.toml. The model is fetched on the first start.
ENV LOREBOOK_HOME=/data LOREBOOK_MODELS=/models LOREBOOK_HOST=0.0.0.0
EXPOSE 7411
HEALTHCHECK --start-period=2m CMD ["curl", "--fail", "--silent", "http://127.0.0.1:7411/readyz"]
ENTRYPOINT ["lorebook"]
CMD ["serve"]
