package dev.trtllm.operator.http;

import dev.trtllm.operator.api.Run;
import dev.trtllm.operator.api.SlurmCluster;
import dev.trtllm.operator.api.SlurmClusterStatus;
import dev.trtllm.operator.api.TrtllmBuild;
import dev.trtllm.operator.channel.Channels;
import dev.trtllm.operator.controller.ResourceCache;
import dev.trtllm.operator.link.Link;
import dev.trtllm.operator.link.Tokens;
import java.util.Optional;

/**
 * What a link opens. It is asked again as an answer goes on, so that a link which dies stops that
 * too.
 */
record Access(ResourceCache cache, Link link) {
  /** The run that a run's link belongs to, or the build of a channel's. */
  Run<?> run() throws Rejection {
    if (link.kind() == Link.Kind.CHANNELS) {
      return build().orElseThrow(Rejection::unknown);
    }
    return cache
        .runs(link.namespace())
        .find(link.run())
        .filter(
            run -> Tokens.of(run).filter(token -> Tokens.match(token, link.token())).isPresent())
        .filter(run -> cache.clusterOf(run).filter(SlurmCluster::servesFiles).isPresent())
        .orElseThrow(Rejection::unknown);
  }

  /** For a channel's link. A channel that has lost all its builds is still there, and empty. */
  Optional<SlurmClusterStatus.Channel> channel() throws Rejection {
    return cache
        .cluster(link.namespace(), link.name())
        .filter(SlurmCluster::servesFiles)
        .filter(
            cluster ->
                Tokens.seedOf(cluster)
                    .filter(
                        seed -> Tokens.match(Tokens.ofChannel(seed, channelName()), link.token()))
                    .isPresent())
        .orElseThrow(Rejection::unknown)
        .statusOrNew()
        .channel(channelName());
  }

  String channelName() {
    return link.rest().split("/", 2)[0];
  }

  Optional<TrtllmBuild> build() throws Rejection {
    return channel()
        .flatMap(channel -> Channels.buildOf(channel, cache.runs(link.namespace())))
        .filter(build -> cache.clusterOf(build).isPresent());
  }

  /** Throws if the link has died. A download that has begun goes on when its channel moves. */
  void check() throws Rejection {
    if (link.kind() == Link.Kind.CHANNELS) {
      channel();
    } else {
      run();
    }
  }
}
