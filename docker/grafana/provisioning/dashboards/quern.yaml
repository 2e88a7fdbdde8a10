apiVersion: 1
providers:
  - name: quern
    type: file
    options:
      path: /etc/grafana/dashboards
