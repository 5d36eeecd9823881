<configuration>
  <appender name="console" class="ch.qos.logback.core.ConsoleAppender">
    <encoder>
      <!-- A line is about the resource being reconciled, or the SlurmCluster that its thread is named for. -->
      <pattern>%d{yyyy-MM-dd'T'HH:mm:ss.SSSXXX} %-5level %replace([%X{resource.kind} %X{resource.namespace}/%X{resource.name} job=%X{jobId}] ){'\[ / job=\] | job=(?=\])', ''}%replace([%thread] ){'^\[(?!watch |submit |remove ).*', ''}%msg%n</pattern>
    </encoder>
  </appender>
  <!-- What these would say of a failed login is in the SlurmCluster's status, in better words. -->
  <logger name="net.schmizz" level="OFF"/>
  <logger name="com.hierynomus" level="OFF"/>
  <!-- Its warnings quote the address of a request, which holds a token. -->
  <logger name="org.eclipse.jetty" level="OFF"/>
  <logger name="Default ConfigurationService implementation" level="WARN"/>
  <logger name="io.javaoperatorsdk" level="WARN"/>
  <logger name="io.fabric8.kubernetes.client.dsl.internal.VersionUsageUtils" level="ERROR"/>
  <root level="INFO">
    <appender-ref ref="console"/>
  </root>
</configuration>
