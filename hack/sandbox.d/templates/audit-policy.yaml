# Lets a test compare what an operator asks of the API server with what its Roles allow.
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules:
  - level: Metadata
    userGroups: ["system:serviceaccounts:audited"]
