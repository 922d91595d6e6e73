# The standalone platform, with Python and Node.js. docs/images.md says how to point the CLI at it.
name: fission-bundle

services:
  fission:
    build:
      context: .
      target: all-in-one
      args: [GO_BASE, PYTHON_BASE] # From your environment, if it sets them.
    ports:
      - 127.0.0.1:${FISSION_APISERVER_PORT:-8880}:8880
      - 127.0.0.1:${FISSION_ROUTER_PORT:-8888}:8888
    volumes:
      - data:/data
    read_only: true
    tmpfs: /tmp:exec
    cap_drop: [ALL]
    security_opt: [no-new-privileges]
    init: true # Reaps the processes that functions leave behind.
    stop_grace_period: 40s # Requests in flight get 30 of them.
    restart: unless-stopped
    healthcheck:
      test: [CMD, python3, -c, "import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:8888/readyz')"]
      interval: 5s
      timeout: 5s

volumes:
  data:
