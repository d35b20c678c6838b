{{- $clusterName := required "clusterName is required: add --set clusterName=NAME, with the name in the tags of the cluster's instances" .Values.clusterName -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "lastcall.metadata" . | nindent 2 }}
spec:
  # A dry run takes no Lease, so a second replica would only repeat the first.
  replicas: {{ ternary (min 1 .Values.replicas) (int .Values.replicas) .Values.dryRun }}
  strategy:
    rollingUpdate:
      # An extra pod would need a node of its own, which a small cluster lacks.
      maxSurge: 0
      maxUnavailable: 1
  selector:
    matchLabels:
      {{- include "lastcall.selectorLabels" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "lastcall.labels" . | fromYaml) (.Values.podLabels | default dict) | toYaml | nindent 8 }}
      {{- /* IRSA takes effect when a pod is created, so a new role must bring new pods. */}}
      {{- $account := dict "checksum/service-account" (list .Values.aws.roleArn .Values.serviceAccount.annotations | toJson | sha256sum) }}
      annotations:
        {{- merge $account (.Values.podAnnotations | default dict) | toYaml | nindent 8 }}
    spec:
      serviceAccountName: {{ include "lastcall.serviceAccountName" . }}
      automountServiceAccountToken: true
      enableServiceLinks: false
      {{- with .Values.priorityClassName }}
      priorityClassName: {{ . }}
      {{- end }}
      terminationGracePeriodSeconds: {{ add .Values.shutdownGracePeriodSeconds 10 }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: controller
          image: {{ include "lastcall.image" . | quote }}
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          args:
            - run
            - {{ printf "--cluster-name=%s" $clusterName | quote }}
            - --log-level={{ .Values.logLevel }}
            - --shutdown-grace-period={{ int .Values.shutdownGracePeriodSeconds }}s
            {{- with .Values.interruptionQueue }}
            - {{ printf "--interruption-queue=%s" . | quote }}
            {{- end }}
            {{- if .Values.dryRun }}
            - --dry-run
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          env:
            - name: POD_NAME
              valueFrom:
                fieldRef:
                  fieldPath: metadata.name
            - name: POD_NAMESPACE
              valueFrom:
                fieldRef:
                  fieldPath: metadata.namespace
            {{- with .Values.aws.region }}
            - name: AWS_REGION
              value: {{ quote . }}
            {{- end }}
            {{- with .Values.extraEnv }}
            {{- toYaml . | nindent 12 }}
            {{- end }}
          ports:
            - name: http
              containerPort: 8080
          livenessProbe:
            httpGet:
              path: /healthz
              port: http
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet:
              path: /readyz
              port: http
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          {{- with .Values.extraVolumeMounts }}
          volumeMounts:
            {{- toYaml . | nindent 12 }}
          {{- end }}
      affinity:
        {{- mergeOverwrite (include "lastcall.affinity" . | fromYaml) (.Values.affinity | default dict) | toYaml | nindent 8 }}
      topologySpreadConstraints:
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "lastcall.selectorLabels" . | nindent 14 }}
      {{- range $field, $value := dict "imagePullSecrets" .Values.imagePullSecrets "nodeSelector" .Values.nodeSelector "tolerations" .Values.tolerations "volumes" .Values.extraVolumes }}
      {{- with $value }}
      {{ $field }}:
        {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- end }}
