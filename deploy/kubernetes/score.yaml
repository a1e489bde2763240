# Scores the claim currimae-scans in 8 shards, into the claim currimae-scores. A shard that starts again resumes.
apiVersion: batch/v1
kind: Job
metadata:
  name: currimae-score
spec:
  completionMode: Indexed
  # The same number stands twice in args.
  completions: 8
  parallelism: 8
  # score exits with 1 if a file failed or was declined, which must not end the other shards.
  backoffLimitPerIndex: 2
  podFailurePolicy:
    rules:
      - action: Ignore
        onPodConditions: [{type: DisruptionTarget}]
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: currimae
          image: currimae
          args:
            - score
            - --bundle=/bundles/current
            - --shard=$(JOB_COMPLETION_INDEX)/8
            - --out=/scores/part-$(JOB_COMPLETION_INDEX)-of-8.csv
            - /scans
          resources:
            limits: {cpu: "4", memory: 6Gi}
            requests: {cpu: "4", memory: 6Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: bundles, mountPath: /bundles, readOnly: true}
            - {name: scans, mountPath: /scans, readOnly: true}
            - {name: scores, mountPath: /scores}
      volumes:
        - name: bundles
          persistentVolumeClaim: {claimName: currimae-bundles, readOnly: true}
        - name: scans
          persistentVolumeClaim: {claimName: currimae-scans, readOnly: true}
        - name: scores
          persistentVolumeClaim: {claimName: currimae-scores}
