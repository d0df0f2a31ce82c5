apiVersion: apps/v1
kind: Deployment
metadata: { name: catena-worker }
spec:
  replicas: 2
  selector:
    matchLabels: { app.kubernetes.io/component: worker }
  template:
    metadata:
      labels: { app.kubernetes.io/component: worker }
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
            matchLabels: { app.kubernetes.io/component: worker }
      # Makes the pod's pause process the init that reaps what scripts leave behind.
      shareProcessNamespace: true
      containers:
        - name: worker
          image: catena
          args: [worker]
          env:
            - { name: DATABASE_URL, valueFrom: { secretKeyRef: { name: catena, key: DATABASE_URL } } }
            - { name: REDIS_URL, valueFrom: { secretKeyRef: { name: catena, key: REDIS_URL } } }
          ports: [{ name: metrics, containerPort: 9464 }]
          # No liveness probe: a worker that loses its lock joins again by itself.
          readinessProbe: { httpGet: { path: /metrics, port: metrics }, timeoutSeconds: 5 }
          # 512 MB each for the worker, the four scripts of imports that it may run at once, and the process of its actions.
          resources:
            requests: { cpu: 500m, memory: 3Gi }
            limits: { memory: 3Gi }
          securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: [ALL] } }
          volumeMounts: [{ name: data, mountPath: /data, readOnly: true }]
      volumes:
        # Any worker may take any import, so all of them must see the same files.
        - name: data
          persistentVolumeClaim: { claimName: catena-data, readOnly: true }
