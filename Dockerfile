FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --locked --release --bin foresail

FROM gcr.io/distroless/cc-debian12:nonroot
COPY --from=build /source/target/release/foresail /usr/bin/foresail
USER 65532:65532
ENTRYPOINT ["/usr/bin/foresail"]
