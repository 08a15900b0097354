apiVersion: 1
providers:
  - name: Dollhouse
    type: file
    options: {path: /etc/grafana/dashboards}
