# Quern, Prometheus and Grafana, on this machine's loopback. docs/deployment.md makes the secrets.
name: quern

services:
  quern:
    image: quern
    pull_policy: never
    build:
      context: ..
      dockerfile: docker/Dockerfile
    environment:
      QUERND_TOKEN_FILE: /run/secrets/tokens
    secrets: [tokens]
    ports: ["127.0.0.1:7440:7440"]
    volumes: ["state:/var/lib/quern"]
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    restart: unless-stopped
    # The daemon ends itself at most 120 seconds after QUERND_SHUTDOWN_GRACE_SECONDS.
    stop_grace_period: 140s

  prometheus:
    image: prom/prometheus:v3.5.0
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./prometheus:/etc/prometheus:ro
      - prometheus:/prometheus
    restart: unless-stopped

  grafana:
    image: grafana/grafana:12.1.1
    environment:
      GF_SECURITY_ADMIN_PASSWORD__FILE: /run/secrets/grafana-password
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/quern.json
    secrets: [grafana-password]
    ports: ["127.0.0.1:3000:3000"]
    volumes:
      - ./grafana/provisioning:/etc/grafana/provisioning:ro
      - ./grafana/dashboards:/etc/grafana/dashboards:ro
      - grafana:/var/lib/grafana
    restart: unless-stopped

secrets:
  tokens:
    file: secrets/tokens
  grafana-password:
    file: secrets/grafana-password

volumes:
  state:
  prometheus:
  grafana:
