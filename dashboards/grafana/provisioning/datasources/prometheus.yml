apiVersion: 1
datasources:
  - name: Prometheus
    uid: prometheus
    type: prometheus
    access: proxy
    url: http://127.0.0.1:9090
    isDefault: true
    jsonData: {timeInterval: 5s}
  # Where the commands that `dollhouse export` prints serve a finished run.
  - name: Exported run
    uid: exported
    type: prometheus
    access: proxy
    url: http://127.0.0.1:9091
