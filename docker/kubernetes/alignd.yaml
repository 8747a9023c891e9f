# The nodes. They need the Secret "alignd"; docs/deployment.md shows how to make it.
apiVersion: v1
kind: Service
metadata: { name: alignd }
spec:
  selector: { app.kubernetes.io/name: alignd }
  ports:
    - { name: http, port: 8080, targetPort: http }
---
# Gives each node a name of its own, by which the others reach it even before it is ready.
apiVersion: v1
kind: Service
metadata: { name: alignd-nodes }
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: { app.kubernetes.io/name: alignd }
  ports:
    - { name: http, port: 8080, targetPort: http }
---
# A StatefulSet, since a job lives in the data directory of the node that accepted it.
apiVersion: apps/v1
kind: StatefulSet
metadata: { name: alignd }
spec:
  serviceName: alignd-nodes
  replicas: 3
  podManagementPolicy: Parallel
  selector:
    matchLabels: { app.kubernetes.io/name: alignd }
  template:
    metadata:
      labels: { app.kubernetes.io/name: alignd }
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false # They would be variables that start with ALIGND_.
      terminationGracePeriodSeconds: 35
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: alignd
          image: alignd:latest # Push the image to your registry, and name it here.
          imagePullPolicy: IfNotPresent
          ports:
            - { name: http, containerPort: 8080 }
          env:
            - name: POD_NAME
              valueFrom: { fieldRef: { fieldPath: metadata.name } }
            - name: BROKER_PASSWORD
              valueFrom: { secretKeyRef: { name: alignd, key: broker-password } }
            - { name: ALIGND_ADVERTISE, value: "http://$(POD_NAME).alignd-nodes:8080" }
            - { name: ALIGND_BROKER, value: "redis://:$(BROKER_PASSWORD)@alignd-broker:6379" }
            - { name: ALIGND_API_KEYS_FILE, value: /etc/alignd/api-keys }
            - { name: ALIGND_CLUSTER_SECRET_FILE, value: /etc/alignd/cluster-secret }
          # alignd sizes its threads and its memory budget by these limits. For a GPU add `nvidia.com/gpu: 1` to them.
          resources:
            requests: { cpu: "4", memory: 8Gi }
            limits: { cpu: "4", memory: 8Gi }
          startupProbe: # The first start compiles the kernels.
            httpGet: { path: /readyz, port: http }
            periodSeconds: 2
            failureThreshold: 150
          readinessProbe:
            httpGet: { path: /readyz, port: http }
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            httpGet: { path: /healthz, port: http }
            periodSeconds: 15
            timeoutSeconds: 5
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: data, mountPath: /var/lib/alignd, subPath: data }
            - { name: data, mountPath: /var/cache/alignd, subPath: kernels }
            - { name: secrets, mountPath: /etc/alignd, readOnly: true }
      volumes:
        - name: secrets
          secret: { secretName: alignd, defaultMode: 288 } # 0440
  volumeClaimTemplates:
    - metadata: { name: data }
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: { storage: 100Gi }
