apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: quern
spec:
  template:
    spec:
      containers:
        - name: quernd
          # Kubernetes' gRPC probes speak no TLS. The image's health check makes the same call.
          startupProbe:
            grpc: null
            exec:
              command: [quern-healthcheck]
          readinessProbe:
            grpc: null
            exec:
              command: [quern-healthcheck]
          livenessProbe:
            grpc: null
            exec:
              command: [quern-healthcheck]
          volumeMounts:
            - name: tls
              mountPath: /etc/quern/tls
              readOnly: true
      volumes:
        - name: tls
          secret:
            secretName: quern-tls
            defaultMode: 0440
