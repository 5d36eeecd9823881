package dev.trtllm.operator.api;

import java.util.List;
import java.util.regex.Pattern;

/** Writes docs/fields.md from the CRDs. A block that several places share is listed once. */
final class FieldReference {
  /** A heading, and the field whose descendants go under it. */
  private record Section(String title, String root) {}

  private static final List<Section> SECTIONS =
      List.of(
          new Section("SlurmCluster", "SlurmCluster.spec"),
          new Section("TrtllmBuild", "TrtllmBuild.spec"),
          new Section("SlurmJob", "SlurmJob.spec"),
          new Section("The slurm and transfer blocks", "SlurmJob.spec.slurm"),
          new Section("The container block", "TrtllmBuild.spec.container"),
          new Section("The build block", "TrtllmBuild.spec.build"),
          new Section("An item of env", "TrtllmBuild.spec.env[]"),
          new Section("An item of after", "TrtllmBuild.spec.after[]"),
          new Section("Status of a SlurmCluster", "SlurmCluster.status"),
          new Section("Status of a TrtllmBuild or SlurmJob", "TrtllmBuild.status"));

  private static final Pattern SHARED =
      Pattern.compile(
          "(.*\\.)?(slurm|transfer|container|build|env\\[]|after\\[]|inherited|conditions\\[])\\..*");

  private FieldReference() {}

  static String markdown() {
    List<Field> fields = Field.all();
    StringBuilder text =
        new StringBuilder(
            """
            # Fields

            `hack/generate` writes this page from the CRDs of `trtllm-operator.dev/v1alpha1`. Fields in bold are required.
            `slurm.nodes` and `slurm.tasksPerNode` are for SlurmJobs only, and `container.imageMirror` is for builds only.
            """);
    for (Section section : SECTIONS) {
      text.append("\n## " + section.title() + "\n\n| Field | Type | Meaning |\n|---|---|---|\n");
      for (Field field : fields) {
        String name =
            field.path().startsWith(section.root() + ".")
                ? field.path().substring(section.root().length() + 1)
                : "";
        if (!name.isEmpty() && !SHARED.matcher(name).matches()) {
          text.append(row(name, field));
        }
      }
    }
    return text.toString();
  }

  private static String row(String name, Field field) {
    String type = field.choices().isEmpty() ? field.type() : String.join(", ", field.choices());
    String meaning =
        field
            .schema()
            .getDescription()
            .replace("<", "&lt;")
            .replace("|", "\\|")
            .replace("*", "\\*");
    String fallback =
        field.schema().getDefault() == null
            ? ""
            : " Defaults to `" + field.schema().getDefault().asText() + "`.";
    return "| %s | %s | %s%s |\n"
        .formatted(
            field.required() ? "**`" + name + "`**" : "`" + name + "`", type, meaning, fallback);
  }
}
