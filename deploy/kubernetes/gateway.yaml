# The PACS gateway, with a spool for each replica. It needs the same claim and secret as server.yaml.
# Put in your PACS's URL, and its address both here and in the Service.
apiVersion: v1
kind: ConfigMap
metadata:
  name: currimae-gateway
data:
  serve.yaml: |
    bundle: /bundles/current
    listen: :8080
    token-file: /secrets/tokens
    log-format: json
    spool: /spool
    dicom-listen: :11112
    dicom-allow: [192.0.2.10]
    results-to: dicom://PACS@pacs.example.org:104
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: currimae-gateway
spec:
  # Before lowering this, let the spools of the last replicas drain.
  replicas: 1
  serviceName: currimae-gateway
  selector:
    matchLabels: {app: currimae, role: gateway}
  template:
    metadata:
      labels: {app: currimae, role: gateway}
    spec:
      terminationGracePeriodSeconds: 40
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
      containers:
        - name: currimae
          image: currimae
          args: [serve, --config=/config/serve.yaml]
          ports:
            - {name: http, containerPort: 8080}
            - {name: dicom, containerPort: 11112}
          resources:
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
            - {name: config, mountPath: /config, readOnly: true}
            - {name: spool, mountPath: /spool}
      volumes:
        - name: bundles
          persistentVolumeClaim: {claimName: currimae-bundles, readOnly: true}
        - name: secrets
          secret: {secretName: currimae}
        - name: config
          configMap: {name: currimae-gateway}
  volumeClaimTemplates:
    - metadata:
        name: spool
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          # More than --spool-size, which is 20 GiB.
          requests: {storage: 25Gi}
---
apiVersion: v1
kind: Service
metadata:
  name: currimae-gateway
spec:
  clusterIP: None
  selector: {app: currimae, role: gateway}
  ports:
    - {name: http, port: 8080, targetPort: http}
---
apiVersion: v1
kind: Service
metadata:
  name: currimae-dicom
spec:
  type: LoadBalancer
  loadBalancerSourceRanges: [192.0.2.10/32]
  # Keeps the sender's address, for dicom-allow.
  externalTrafficPolicy: Local
  selector: {app: currimae, role: gateway}
  ports:
    - {name: dicom, port: 11112, targetPort: dicom}
