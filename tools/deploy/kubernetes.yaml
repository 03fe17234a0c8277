# See docs/deploying.md for the three secrets. Set the image and the bucket.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: lanner
spec:
  replicas: 2
  selector:
    matchLabels: {app: lanner}
  template:
    metadata:
      labels: {app: lanner}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "7425", prometheus.io/scheme: https}
    spec:
      securityContext: {runAsNonRoot: true, fsGroup: 10001}
      containers:
        - name: lanner
          image: lanner
          args:
            - --listen=0.0.0.0:7425
            - --tls-cert=/etc/lanner/tls/tls.crt
            - --tls-key=/etc/lanner/tls/tls.key
            - --token=/etc/lanner/secrets/token
            - --cache=s3://BUCKET/lanner
            - --cache-key=/etc/lanner/secrets/cache-key
            - --threads=4
          envFrom:
            - secretRef: {name: lanner-aws}
          ports:
            - containerPort: 7425
          readinessProbe:
            httpGet: {path: /healthz, port: 7425, scheme: HTTPS}
          livenessProbe:
            httpGet: {path: /healthz, port: 7425, scheme: HTTPS}
          resources:
            requests: {cpu: "4", memory: 1Gi}
            limits: {memory: 3Gi}
          securityContext: {readOnlyRootFilesystem: true, allowPrivilegeEscalation: false}
          volumeMounts:
            - {name: tls, mountPath: /etc/lanner/tls, readOnly: true}
            - {name: secrets, mountPath: /etc/lanner/secrets, readOnly: true}
      volumes:
        - {name: tls, secret: {secretName: lanner-tls}}
        - {name: secrets, secret: {secretName: lanner}}
---
apiVersion: v1
kind: Service
metadata:
  name: lanner
spec:
  selector: {app: lanner}
  ports:
    - port: 7425
