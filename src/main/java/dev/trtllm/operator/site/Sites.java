package dev.trtllm.operator.site;

import java.io.Closeable;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;

/** The sites of all SlurmClusters. */
public final class Sites implements Closeable {
  private final Map<Key, Site> sites = new ConcurrentHashMap<>();
  private final RejectedLogins rejections = new RejectedLogins();
  private final Function<Key, SiteListener> listeners;
  private final Duration slurmTimeout;

  /** A SlurmCluster's namespace and name. */
  public record Key(String namespace, String name) {
    @Override
    public String toString() {
      return namespace + "/" + name;
    }
  }

  public Sites(Function<Key, SiteListener> listeners, Duration slurmTimeout) {
    this.listeners = listeners;
    this.slurmTimeout = slurmTimeout;
  }

  /** Starts the site or brings it up to date. {@code onHealth} runs whenever its health changes. */
  public Site configure(Key key, SiteSettings settings, Runnable onHealth) {
    Site site = sites.get(key);
    if (site != null && !identity(site.settings()).equals(identity(settings))) {
      // These cannot be edited, so the resource was deleted and created again unseen.
      remove(key);
      site = null;
    }
    if (site == null) {
      SiteListener listener = listeners.apply(key);
      site = new Site(key.toString(), settings, rejections, listener, slurmTimeout, onHealth);
      sites.put(key, site);
      site.start();
    }
    site.configure(settings);
    return site;
  }

  public Optional<Site> find(Key key) {
    return Optional.ofNullable(sites.get(key));
  }

  public void remove(Key key) {
    Site site = sites.remove(key);
    if (site != null) {
      site.close();
    }
  }

  @Override
  public void close() {
    List.copyOf(sites.keySet()).forEach(this::remove);
  }

  private static List<String> identity(SiteSettings settings) {
    return List.of(settings.workDir(), settings.access().route().logins().get(0).user());
  }
}
