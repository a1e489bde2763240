# Replicas for direct requests. They need the claim currimae-bundles, and the secret currimae with the key tokens.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: currimae
spec:
  selector:
    matchLabels: {app: currimae, role: server}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  template:
    metadata:
      labels: {app: currimae, role: server}
    spec:
      # The pause before the stop, and --drain.
      terminationGracePeriodSeconds: 40
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app: currimae, role: server}
      containers:
        - name: currimae
          image: currimae
          args: [serve, --bundle=/bundles/current, "--listen=:8080", --token-file=/secrets/tokens, --log-format=json]
          ports:
            - {name: http, containerPort: 8080}
          resources:
            # The CPU limit sets the number of threads.
            limits: {cpu: "2", memory: 4Gi}
            requests: {cpu: "2", memory: 4Gi}
          startupProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 2
            failureThreshold: 150
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          lifecycle:
            # Requests keep coming until every node has heard that the pod is going.
            preStop:
              exec: {command: [sleep, "10"]}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: bundles, mountPath: /bundles, readOnly: true}
            - {name: secrets, mountPath: /secrets, readOnly: true}
      volumes:
        - name: bundles
          persistentVolumeClaim: {claimName: currimae-bundles, readOnly: true}
        - name: secrets
          secret: {secretName: currimae}
---
apiVersion: v1
kind: Service
metadata:
  name: currimae
spec:
  selector: {app: currimae, role: server}
  ports:
    - {name: http, port: 8080, targetPort: http}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: currimae
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: currimae}
  minReplicas: 2
  maxReplicas: 8
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 60}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: currimae
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: currimae, role: server}
