# Scrape each replica by itself, not through a load balancer.
rule_files: [alerts.yaml]
scrape_configs:
  - job_name: currimae
    authorization: {credentials_file: /etc/prometheus/currimae-token}
    static_configs:
      - targets: ["127.0.0.1:8080"]
