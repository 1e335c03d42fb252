# A farm in the namespace bakefarm. docs/clusters.md has the steps.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: bakefarm
resources:
  - namespace.yaml
  - server.yaml
  - workers.yaml
  - scaling.yaml
# One image for both, since the server takes only workers of its own build.
images:
  - name: bakefarm
    newName: registry.example.com/bakefarm
    newTag: 0.1.0
