# Valkey holds nothing that the nodes cannot write again, so it has one replica and no volume.
apiVersion: v1
kind: Service
metadata: { name: alignd-broker }
spec:
  selector: { app.kubernetes.io/name: alignd-broker }
  ports:
    - { name: valkey, port: 6379, targetPort: valkey }
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: alignd-broker }
spec:
  replicas: 1
  strategy: { type: Recreate } # Two at once would split the nodes between them.
  selector:
    matchLabels: { app.kubernetes.io/name: alignd-broker }
  template:
    metadata:
      labels: { app.kubernetes.io/name: alignd-broker }
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 999
        seccompProfile: { type: RuntimeDefault }
      containers:
        - name: valkey
          image: valkey/valkey:9-alpine
          command: [valkey-server, --save, "", --maxmemory, 768mb, --requirepass, "$(BROKER_PASSWORD)"]
          env:
            - name: BROKER_PASSWORD
              valueFrom: { secretKeyRef: { name: alignd, key: broker-password } }
          ports:
            - { name: valkey, containerPort: 6379 }
          resources:
            requests: { cpu: 100m, memory: 1Gi }
            limits: { cpu: "1", memory: 1Gi }
          readinessProbe:
            tcpSocket: { port: valkey }
            periodSeconds: 2
          livenessProbe:
            tcpSocket: { port: valkey }
            periodSeconds: 15
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
---
# Requests and results pass through the broker in the clear, so only the nodes may reach it.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: { name: alignd-broker }
spec:
  podSelector:
    matchLabels: { app.kubernetes.io/name: alignd-broker }
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels: { app.kubernetes.io/name: alignd }
      ports:
        - { port: 6379 }
