package dev.trtllm.operator.e2e;

import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.apps.Deployment;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/**
 * The chart, rendered with some values, with its ServiceAccount and roles applied. The sandbox runs
 * no pods, so {@link OperatorProcess} stands in for the Deployment's.
 */
public record Installation(List<HasMetadata> objects, Path kubeconfig) {
  public static final String CHART = "helm/trtllm-operator";

  /** {@code values} are YAML fragments, laid over one another. */
  public static Installation create(String namespace, String... values) {
    Sandbox.ensureNamespace(namespace);
    List<HasMetadata> objects = render(namespace, values);
    objects.stream()
        .filter(object -> object.getKind().matches("ServiceAccount|.*Role(Binding)?"))
        .forEach(object -> Sandbox.API.resource(object).create());
    return new Installation(
        objects, Sandbox.kubeconfigOf(namespace, pod(objects).getServiceAccountName()));
  }

  /** The values for an operator that has Roles in these tenants' namespaces, and nothing more. */
  public static String watching(Tenant... tenants) {
    return "rbac: {aggregate: false}\nwatchNamespaces: "
        + Stream.of(tenants).map(Tenant::namespace).toList();
  }

  public static List<HasMetadata> render(String namespace, String... values) {
    String release = Sandbox.unique("test");
    Path file =
        Sandbox.write(
            Sandbox.DIRECTORY.resolve("var/values").resolve(release + ".json"),
            Yaml.json(Yaml.merge(values)));
    String output =
        Program.output("helm", "template", release, CHART, "-n", namespace, "-f", file.toString());
    // Helm first remarks on the link to crds/.
    return Sandbox.API.resourceList(output.substring(output.indexOf("---\n"))).items();
  }

  /** Creates the Service for files, and does what a kubelet would to put this replica behind it. */
  public void routeFilesTo(OperatorProcess replica) {
    HasMetadata service =
        objects.stream()
            .filter(
                object ->
                    object.getKind().equals("Service")
                        && object.getMetadata().getName().endsWith("-files"))
            .findFirst()
            .orElseThrow();
    Sandbox.API.resource(service).create();
    Tenant home = new Tenant(service.getMetadata().getNamespace());
    String pod = Sandbox.unique("replica");
    Program.output(
        "kubectl",
        "-n",
        home.namespace(),
        "run",
        pod,
        "--image=operator",
        "--overrides={\"spec\": {\"serviceAccountName\": \"" + name() + "\"}}");
    home.kubectl(
        "patch",
        "pod",
        pod,
        "--subresource=status",
        "--type=merge",
        "-p",
        "{\"status\": {\"podIP\": \"10.244.0.1\", \"podIPs\": [{\"ip\": \"10.244.0.1\"}]}}");
    Sandbox.API
        .resource(
            """
            apiVersion: v1
            kind: Endpoints
            metadata: {name: %1$s, namespace: %2$s}
            subsets: [{addresses: [{ip: 10.244.0.1, targetRef: {kind: Pod, name: %3$s, namespace: %2$s}}], ports: [{name: files, port: %4$d}]}]
            """
                .formatted(
                    service.getMetadata().getName(), home.namespace(), pod, replica.filesPort()))
        .create();
  }

  public List<String> arguments() {
    return pod(objects).getContainers().get(0).getArgs();
  }

  /** The name of the ServiceAccount, which is also the Lease's. */
  public String name() {
    return pod(objects).getServiceAccountName();
  }

  static PodSpec pod(List<HasMetadata> objects) {
    return objects.stream()
        .filter(Deployment.class::isInstance)
        .map(object -> ((Deployment) object).getSpec().getTemplate().getSpec())
        .findFirst()
        .orElseThrow();
  }
}
