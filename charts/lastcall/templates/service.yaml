apiVersion: v1
kind: Service
metadata:
  {{- include "lastcall.metadata" . | nindent 2 }}
spec:
  # Headless: each replica has metrics of its own, and must be scraped by itself.
  clusterIP: None
  ports:
    - name: http
      port: 8080
      targetPort: http
  selector:
    {{- include "lastcall.selectorLabels" . | nindent 4 }}
