package dev.trtllm.operator.cli.files;

import static java.util.stream.Collectors.joining;

import dev.trtllm.operator.api.Api;
import dev.trtllm.operator.api.Run;
import dev.trtllm.operator.api.RunKind;
import dev.trtllm.operator.api.RunName;
import dev.trtllm.operator.api.SlurmClusterStatus;
import dev.trtllm.operator.api.TrtllmBuild;
import dev.trtllm.operator.channel.Channels;
import dev.trtllm.operator.channel.RunGraph;
import dev.trtllm.operator.cli.core.Exit;
import dev.trtllm.operator.cli.core.Problem;
import dev.trtllm.operator.cli.core.RunRef;
import dev.trtllm.operator.cli.core.Session;
import java.util.List;
import java.util.stream.Stream;

/** Finds the build that a channel has. */
final class ChannelBuild {
  private ChannelBuild() {}

  static Run<?> of(Session session, String cluster, String name) {
    SlurmClusterStatus status = session.kube().cluster(cluster).statusOrNew();
    String others =
        status.channels().stream().map(SlurmClusterStatus.Channel::name).collect(joining(", "));
    SlurmClusterStatus.Channel channel =
        status
            .channel(name)
            .orElseThrow(
                () ->
                    new Problem(
                        Exit.NOT_FOUND,
                        "SlurmCluster %s has no channel %s. %s"
                            .formatted(
                                cluster,
                                name,
                                others.isEmpty()
                                    ? "Give a build the label %s=%s.".formatted(Api.CHANNEL, name)
                                    : "It has: " + others + ".")));
    String message = channel.message() == null ? "" : " " + channel.message();
    List<Run<?>> named =
        Stream.ofNullable(channel.build())
            .<Run<?>>flatMap(
                build -> session.kube().find(new RunName(RunKind.TRTLLM_BUILD, build)).stream())
            .toList();
    TrtllmBuild build =
        Channels.buildOf(channel, RunGraph.of(named))
            .orElseThrow(
                () ->
                    new Problem(
                        Exit.NOT_FOUND,
                        "Channel %s has no good build at present.%s".formatted(name, message)));
    session.terminal().tell("Channel %s has %s.%s".formatted(name, RunRef.of(build), message));
    return build;
  }
}
