apiVersion: v1
kind: Service
metadata:
  name: quern
spec:
  # Headless. quern-0.quern is one daemon, for jobs and handles; quern is all that are ready.
  clusterIP: None
  ports:
    - name: grpc
      port: 7440
      targetPort: grpc
    - name: metrics
      port: 7441
      targetPort: metrics
