# scripts/release && docker build -f tools/deploy/Dockerfile -t lanner target/dist
FROM debian:12-slim
# For a bucket over HTTPS.
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates && rm -rf /var/lib/apt/lists/*
ADD lanner-*-linux-x86_64.tar.gz /opt/
RUN ln -s /opt/lanner-*/bin/lanner /usr/local/bin/
USER 10001
ENV XDG_CACHE_HOME=/tmp
EXPOSE 7425
ENTRYPOINT ["lanner", "serve"]
