# The base with TLS, from the Secret quern-tls.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources:
  - ../base

configMapGenerator:
  - name: quern-settings
    behavior: merge
    literals:
      - QUERND_TLS_CERT=/etc/quern/tls/tls.crt
      - QUERND_TLS_KEY=/etc/quern/tls/tls.key

patches:
  - path: statefulset.yaml
