# A base for an overlay that names the image and supplies the Secret and the data volume. See docs/compose.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [orchestrator.yaml, worker.yaml]
labels:
  - pairs: { app.kubernetes.io/name: catena }
    includeSelectors: true
