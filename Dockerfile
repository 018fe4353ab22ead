FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry \
    --mount=type=cache,target=/source/target \
    CARGO_PROFILE_RELEASE_STRIP=true cargo install --locked --path crates/loadbay --root /usr/local

FROM debian:bookworm-slim
# Loadbay reads the system's time zones, and its certificates for HTTPS.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates tzdata \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 1000 loadbay \
    && install --directory --owner loadbay --group loadbay /data
COPY --from=build /usr/local/bin/loadbay /usr/local/bin/
USER loadbay
WORKDIR /home/loadbay
ENV LOADBAY_DATA_DIR=/data
VOLUME /data
EXPOSE 9050
ENTRYPOINT ["loadbay"]
# Serving beyond the container needs credentials or a waiver, and that is the user's choice.
CMD ["--help"]
