apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: quern
spec:
  serviceName: quern
  # Daemons know nothing of each other.
  podManagementPolicy: Parallel
  template:
    spec:
      # The daemon ends itself at most 120 seconds after QUERND_SHUTDOWN_GRACE_SECONDS.
      terminationGracePeriodSeconds: 160
      automountServiceAccountToken: false
      enableServiceLinks: false
      nodeSelector:
        kubernetes.io/arch: amd64
      tolerations:
        - key: nvidia.com/gpu
          operator: Exists
          effect: NoSchedule
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: quernd
          # Replace it with your own: a reserved domain, so that no stranger's image is pulled.
          image: registry.invalid/quern
          envFrom:
            - configMapRef:
                name: quern-settings
          env:
            # Otherwise there is a thread for every processor of the node.
            - name: QUERND_CPU_THREADS
              valueFrom:
                resourceFieldRef:
                  resource: requests.cpu
          ports:
            - name: grpc
              containerPort: 7440
            - name: metrics
              containerPort: 7441
          resources:
            requests:
              cpu: 4
              memory: 16Gi
            limits:
              memory: 16Gi
              nvidia.com/gpu: 1
          # The first start compiles programs, and tests and measures every device.
          startupProbe:
            grpc:
              port: 7440
            periodSeconds: 2
            timeoutSeconds: 10
            failureThreshold: 150
          readinessProbe:
            grpc:
              port: 7440
            periodSeconds: 5
            timeoutSeconds: 10
            failureThreshold: 2
          livenessProbe:
            grpc:
              port: 7440
            periodSeconds: 30
            timeoutSeconds: 10
            failureThreshold: 6
          terminationMessagePolicy: FallbackToLogsOnError
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: state
              mountPath: /var/lib/quern
            - name: tokens
              mountPath: /etc/quern/tokens
              readOnly: true
            - name: tmp
              mountPath: /tmp
      volumes:
        - name: tokens
          secret:
            secretName: quern-tokens
            defaultMode: 0440
        - name: tmp
          emptyDir: {}
  volumeClaimTemplates:
    - metadata:
        name: state
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests:
            # The job store may take 64 GiB, beside its log and the compiled programs.
            storage: 80Gi
