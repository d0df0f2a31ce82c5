apiVersion: 1
datasources:
  - name: Prometheus
    uid: prometheus
    type: prometheus
    access: proxy
    url: http://prometheus:9090
    # The dashboard names no data source, so it works on any Grafana whose default one holds Catena's metrics.
    isDefault: true
    editable: false
    # The scrape interval, from which $__rate_interval is worked out.
    jsonData: { timeInterval: 5s }
