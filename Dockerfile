# All of the project's images, one target each. "make images" builds them; see docs/images.md.
# Nothing here needs BuildKit.

ARG GO_BASE=golang:1.26
ARG BINARY_BASE=alpine:3.22
ARG NODE_BASE=node:22-slim
ARG PYTHON_BASE=python:3.13-slim

FROM $GO_BASE AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
# What tools/stamp.sh prints. Without it, the version is "devel".
ARG STAMP
RUN CGO_ENABLED=0 go build -trimpath -ldflags="-s -w -X example.com/fission-bundle/internal/version.stamp=$STAMP" -o /fission-bundle .

# Python with the libraries that functions written for Fission's stock image take for granted.
FROM $PYTHON_BASE AS python-libraries
RUN python3 -c 'import dateutil, flask, httplib2, redis, requests' 2>/dev/null || \
    python3 -m pip install --no-cache-dir \
      'flask==3.*' 'httplib2==0.*' 'python-dateutil==2.*' 'redis==6.*' 'requests==2.*'
# The official image has no bytecode, and a read-only container would compile it at every start.
RUN python3 -m compileall -q -x '/(site-packages|tests?)/' \
      "$(python3 -c 'import sysconfig; print(sysconfig.get_path("stdlib"))')"

# The standalone platform, for compose.yaml. The classic builder builds every stage above its
# target, so this one comes before those that it does not need. It has pip and npm for builds, but no Go.
FROM python-libraries AS all-in-one
RUN command -v npm || { \
      apt-get update && apt-get install --yes --no-install-recommends nodejs npm && \
      rm -r /var/lib/apt/lists/*; }
RUN install -d -m 700 -o 65532 -g 65532 /data
COPY --from=build /fission-bundle /usr/local/bin/
ENV FISSION_DATA_DIR=/data HOME=/tmp
USER 65532:65532
VOLUME /data
EXPOSE 8880 8888
ENTRYPOINT ["fission-bundle", "--apiserver-addr=:8880", "--router-addr=:8888"]

# Every role on Kubernetes, and the fetcher sidecar.
FROM scratch AS fission-bundle
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /fission-bundle /
USER 65532:65532
ENTRYPOINT ["/fission-bundle"]

FROM python-libraries AS python-env
COPY environments/python /opt/fission
RUN chmod -R a+rX /opt/fission && python3 -m compileall -q /opt/fission
ENV HOME=/tmp FISSION_SECRETS_DIR=/secrets FISSION_CONFIGS_DIR=/configs PYTHONUNBUFFERED=1
USER 65532:65532
WORKDIR /tmp
EXPOSE 8888
ENTRYPOINT ["python3", "/opt/fission/server.py"]

FROM $NODE_BASE AS node-env
COPY environments/node /opt/fission
RUN chmod -R a+rX /opt/fission
ENV HOME=/tmp FISSION_SECRETS_DIR=/secrets FISSION_CONFIGS_DIR=/configs
USER 65532:65532
WORKDIR /tmp
EXPOSE 8888
ENTRYPOINT ["node", "/opt/fission/server.js"]

# The runtimes that are part of fission-bundle differ only in its argument, and share their layers.
FROM $BINARY_BASE AS compiled-runtime
COPY --from=build /fission-bundle /usr/local/bin/
ENV HOME=/tmp FISSION_SECRETS_DIR=/secrets FISSION_CONFIGS_DIR=/configs
USER 65532:65532
WORKDIR /tmp
EXPOSE 8888

FROM compiled-runtime AS binary-env
ENTRYPOINT ["fission-bundle", "--binary-runtime"]

FROM compiled-runtime AS go-env
ENTRYPOINT ["fission-bundle", "--go-runtime"]

FROM compiled-runtime AS static-env
ENTRYPOINT ["fission-bundle", "--static-runtime"]

# Each builder has the base of its runtime, so that what it installs or compiles runs there.
# /build is the command of an environment that names none.
FROM python-libraries AS python-builder
COPY environments/builders/python/build /usr/local/bin/
COPY environments/builders/server.sh /builder
RUN chmod 755 /builder /usr/local/bin/build && ln -s /usr/local/bin/build /build && mkdir -m 1777 /packages
COPY --from=build /fission-bundle /usr/local/bin/
ENV HOME=/tmp FISSION_BUILD_CACHE=/tmp/cache FISSION_BUNDLE=/usr/local/bin/fission-bundle
USER 65532:65532
WORKDIR /tmp
EXPOSE 8001
ENTRYPOINT ["fission-bundle", "--builder-server"]

FROM $NODE_BASE AS node-builder
COPY environments/builders/node/build /usr/local/bin/
COPY environments/builders/server.sh /builder
RUN chmod 755 /builder /usr/local/bin/build && ln -s /usr/local/bin/build /build && mkdir -m 1777 /packages
COPY --from=build /fission-bundle /usr/local/bin/
ENV HOME=/tmp FISSION_BUILD_CACHE=/tmp/cache FISSION_BUNDLE=/usr/local/bin/fission-bundle
USER 65532:65532
WORKDIR /tmp
EXPOSE 8001
ENTRYPOINT ["fission-bundle", "--builder-server"]

FROM $BINARY_BASE AS binary-builder
COPY environments/builders/binary/build /usr/local/bin/
COPY environments/builders/server.sh /builder
RUN chmod 755 /builder /usr/local/bin/build && ln -s /usr/local/bin/build /build && mkdir -m 1777 /packages
COPY --from=build /fission-bundle /usr/local/bin/
ENV HOME=/tmp FISSION_BUILD_CACHE=/tmp/cache FISSION_BUNDLE=/usr/local/bin/fission-bundle
USER 65532:65532
WORKDIR /tmp
EXPOSE 8001
ENTRYPOINT ["fission-bundle", "--builder-server"]

# Go without its own tests, and with what every function imports compiled as the builder compiles it.
FROM $GO_BASE AS go-toolchain
RUN mkdir -p /out/usr/local/go && cd "$(go env GOROOT)" && cp -RL VERSION go.env bin lib pkg src /out/usr/local/go && \
    cd /out/usr/local/go && rm -r src/cmd && find src \( -name testdata -o -name '*_test.go' \) -prune -exec rm -r {} + && \
    GOCACHE=/out/opt/go-cache CGO_ENABLED=0 go build -trimpath encoding/json net/http os/signal runtime/debug time/tzdata && \
    mkdir -p /out/etc/ssl/certs && cp /etc/ssl/certs/ca-certificates.crt /out/etc/ssl/certs && chmod -R a+rX /out

FROM $BINARY_BASE AS go-builder
COPY --from=go-toolchain /out /
COPY environments/builders/go/build /usr/local/bin/
COPY environments/builders/server.sh /builder
RUN chmod 755 /builder /usr/local/bin/build && ln -s /usr/local/bin/build /build && mkdir -m 1777 /packages
COPY --from=build /fission-bundle /usr/local/bin/
ENV HOME=/tmp FISSION_BUILD_CACHE=/tmp/cache FISSION_BUNDLE=/usr/local/bin/fission-bundle
ENV FISSION_GO_CACHE_SEED=/opt/go-cache PATH=/usr/local/go/bin:$PATH
USER 65532:65532
WORKDIR /tmp
EXPOSE 8001
ENTRYPOINT ["fission-bundle", "--builder-server"]
