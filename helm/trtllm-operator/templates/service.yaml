apiVersion: v1
kind: Service
metadata:
  {{- include "trtllm-operator.metadata" (list . dict) | nindent 2 }}
spec:
  # Each replica is scraped by itself: only the leader knows of builds.
  clusterIP: None
  selector:
    {{- include "trtllm-operator.selector" . | nindent 4 }}
  ports:
    - {name: metrics, port: 8080, targetPort: metrics}
