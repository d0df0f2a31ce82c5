apiVersion: apps/v1
kind: Deployment
metadata: { name: catena-orchestrator }
spec:
  replicas: 2
  selector:
    matchLabels: { app.kubernetes.io/component: orchestrator }
  template:
    metadata:
      labels: { app.kubernetes.io/component: orchestrator }
      annotations: { prometheus.io/scrape: 'true', prometheus.io/port: '9464' }
    spec:
      # A Service named catena would otherwise set CATENA_PORT to a URL.
      enableServiceLinks: false
      automountServiceAccountToken: false
      # Longer than CATENA_GRACE (25 s), so that a stopping node records what it had to abandon.
      terminationGracePeriodSeconds: 35
      securityContext: { runAsNonRoot: true, seccompProfile: { type: RuntimeDefault } }
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { app.kubernetes.io/component: orchestrator }
      containers:
        - name: orchestrator
          image: catena
          args: [orchestrator]
          env:
            - { name: DATABASE_URL, valueFrom: { secretKeyRef: { name: catena, key: DATABASE_URL } } }
            - { name: REDIS_URL, valueFrom: { secretKeyRef: { name: catena, key: REDIS_URL } } }
            # Required, since replicas must agree on it.
            - { name: CATENA_TOKEN, valueFrom: { secretKeyRef: { name: catena, key: CATENA_TOKEN } } }
            # For `kubectl exec ... catena status`.
            - { name: CATENA_URL, value: 'http://127.0.0.1:4700' }
            # Callback URLs carry the Service's address. Callers outside the cluster need that of an Ingress.
            - { name: POD_NAMESPACE, valueFrom: { fieldRef: { fieldPath: metadata.namespace } } }
            - { name: CATENA_PUBLIC_URL, value: 'http://catena.$(POD_NAMESPACE).svc:4700' }
          ports:
            - { name: api, containerPort: 4700 }
            - { name: metrics, containerPort: 9464 }
          # No liveness probe: a node waits out an absent database, and a restart would not help it.
          readinessProbe: { httpGet: { path: /readyz, port: api }, timeoutSeconds: 5 }
          resources:
            requests: { cpu: 100m, memory: 256Mi }
            limits: { memory: 1Gi }
          securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: [ALL] } }
---
apiVersion: v1
kind: Service
metadata: { name: catena }
spec:
  selector: { app.kubernetes.io/component: orchestrator }
  ports: [{ name: api, port: 4700, targetPort: api }]
