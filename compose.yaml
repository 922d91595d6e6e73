# The standalone platform, with Python and Node.js. docs/images.md says how to point the CLI at it.
name: fission-bundle

services:
  fission:
    build:
      context: .
      target: all-in-one
      args: [GO_BASE, PYTHON_BASE] # From your environment, if it sets them.
    environment: # All are empty, and logs are kept in SQLite, unless the password is set.
      INFLUXDB_URL: ${FISSION_INFLUXDB_PASSWORD:+http://influxdb:8086/query}
      INFLUXDB_USERNAME: ${FISSION_INFLUXDB_PASSWORD:+fission}
      INFLUXDB_PASSWORD: ${FISSION_INFLUXDB_PASSWORD:-}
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

  # Keeps functions' logs in place of SQLite. docs/log-stores.md has the command.
  influxdb:
    profiles: [influxdb]
    image: ${FISSION_INFLUXDB_IMAGE:-influxdb:1.8}
    entrypoint: [sh, -c, ': "$${INFLUXDB_ADMIN_PASSWORD:?set FISSION_INFLUXDB_PASSWORD}"; exec /entrypoint.sh influxd']
    environment:
      INFLUXDB_ADMIN_USER: fission
      INFLUXDB_ADMIN_PASSWORD: ${FISSION_INFLUXDB_PASSWORD:-}
      INFLUXDB_HTTP_AUTH_ENABLED: "true"
      INFLUXDB_REPORTING_DISABLED: "true"
      INFLUXDB_HTTP_LOG_ENABLED: "false"
      INFLUXDB_DATA_QUERY_LOG_ENABLED: "false"
    volumes:
      - influxdb:/var/lib/influxdb
    security_opt: [no-new-privileges]
    restart: unless-stopped

volumes:
  data:
  influxdb:
