# Daemons with one GPU each, which want tokens from the Secret quern-tokens. See docs/deployment.md.
# They have no TLS, so clients need QUERN_ALLOW_CLEARTEXT_TOKEN=1. ../tls adds it.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources:
  - service.yaml
  - statefulset.yaml

labels:
  - pairs:
      app.kubernetes.io/name: quern
    includeSelectors: true

configMapGenerator:
  - name: quern-settings
    literals:
      - QUERND_TOKEN_FILE=/etc/quern/tokens/tokens
      - QUERND_SHUTDOWN_GRACE_SECONDS=30
