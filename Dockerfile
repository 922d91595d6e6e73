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
RUN CGO_ENABLED=0 go build -trimpath -ldflags='-s -w' -o /fission-bundle .

# Python with the libraries that functions written for Fission's stock image take for granted.
FROM $PYTHON_BASE AS python-libraries
RUN python3 -c 'import dateutil, flask, httplib2, redis, requests' 2>/dev/null || \
    python3 -m pip install --no-cache-dir \
      'flask==3.*' 'httplib2==0.*' 'python-dateutil==2.*' 'redis==6.*' 'requests==2.*'
# The official image has no bytecode, and a read-only container would compile it at every start.
RUN python3 -m compileall -q -x '/(site-packages|tests?)/' \
      "$(python3 -c 'import sysconfig; print(sysconfig.get_path("stdlib"))')"

# The standalone platform, for compose.yaml. The classic builder builds every stage above its
# target, so this one comes before those that it does not need.
FROM python-libraries AS all-in-one
RUN command -v node || { \
      apt-get update && apt-get install --yes --no-install-recommends nodejs && \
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
ENV HOME=/tmp PYTHONUNBUFFERED=1
USER 65532:65532
WORKDIR /tmp
EXPOSE 8888
ENTRYPOINT ["python3", "/opt/fission/server.py"]

FROM $NODE_BASE AS node-env
COPY environments/node /opt/fission
RUN chmod -R a+rX /opt/fission
ENV HOME=/tmp
USER 65532:65532
WORKDIR /tmp
EXPOSE 8888
ENTRYPOINT ["node", "/opt/fission/server.js"]

FROM $BINARY_BASE AS binary-env
COPY --from=build /fission-bundle /usr/local/bin/
ENV HOME=/tmp
USER 65532:65532
WORKDIR /tmp
EXPOSE 8888
ENTRYPOINT ["fission-bundle", "--binary-runtime"]
