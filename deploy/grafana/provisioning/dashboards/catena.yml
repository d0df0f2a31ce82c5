apiVersion: 1
providers:
  - name: catena
    type: file
    options: { path: /etc/grafana/dashboards }
