global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  # The alerts and the dashboard know daemons by this name.
  - job_name: quern
    static_configs:
      - targets: ["quern:7441"]
