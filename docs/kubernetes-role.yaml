# The least that the kubernetes driver needs. Apply it to the namespace that is to hold the sandboxes.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: codework
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: codework
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [create, get, delete]
  - apiGroups: [""]
    resources: [pods/exec]
    verbs: [get, create] # a WebSocket is a get, and newer servers also ask for create
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies] # only for `network: "none"` and `egress`
    verbs: [create, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: codework
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: codework
subjects:
  - kind: ServiceAccount
    name: codework
