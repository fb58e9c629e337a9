# The image that spexc's Docker sandbox prefers: docker build -t spexc-sandbox runtime/sandbox
# It supplies programs only. The tools themselves run in spexc's process, so it needs no Node.
FROM debian:trixie-slim

# `--build-arg PACKAGES="texlive-latex-extra texlive-fonts-recommended"` adds what compile_pdf needs.
ARG PACKAGES=""

RUN apt-get update \
  && apt-get install -y --no-install-recommends \
    ca-certificates chromium curl fonts-liberation git jq procps \
    python3 python3-matplotlib python3-numpy python3-pandas python3-pip python3-venv python-is-python3 \
    $PACKAGES \
  && rm -rf /var/lib/apt/lists/*
